// The benchmark numbers its days from 0. They end yesterday, so that no period is under way.
export const USUAL_IDS = 10_000_000;
export const WINDOW_DAYS = 30;
/** Enough for each timing to ask about a window of its own. */
export const DAYS = 40;

const DAY_MS = 86_400_000;
const today = Math.floor(Date.now() / DAY_MS);

export const numbersBelow = (count) => Array.from({ length: count }, (_, index) => index);

/** The factor is prime, so that the ids are scattered over all and none comes twice. */
export const scatteredId = (index) => (index * 7_919) % USUAL_IDS;

export const dateOf = (day) => new Date((today - DAYS + day) * DAY_MS).toISOString().slice(0, 10);

export const keyOf = (day, event = 'view') => `user:${event}:${dateOf(day).replaceAll('-0', '-')}`;

export const windowFrom = (first, length = WINDOW_DAYS) => ({
  days: numbersBelow(length).map((index) => first + index),
  range: { from: dateOf(first), to: dateOf(first + length - 1) },
});

export const WINDOWS = numbersBelow(DAYS - WINDOW_DAYS + 1).map((first) => windowFrom(first));
