import { MS_PER_DAY } from '../../calendar/day';

const HOUR_MS = 3_600_000;
/** A smaller step of the clock goes unnoticed. */
export const JUMP_MS = 60_000;
/** A day can have 25 hours. */
const USUAL_GAP_MS = 25 * HOUR_MS;
/** A service may well be off for this long. More is likelier to be a wrong clock. */
const PLAUSIBLE_GAP_MS = 62 * MS_PER_DAY;
const LONGEST_DOUBT_MS = 7 * MS_PER_DAY;

/** A time during which a clock is not believed. Both ends are by that clock. */
export interface Doubt {
  since: number;
  until: number;
  /** How far a process saw the clock jump, in all; 0 if it only differs from the noted time. */
  jumped: number;
}

export interface Reading {
  now: number;
  /** How far the clock was set since the last reading. */
  jump: number;
  /** The last time that was believed. */
  notedAt: number;
}

/** Whether a doubt is about the clock that says `now`. */
export function concerns(doubt: Doubt, now: number): boolean {
  return now >= doubt.since - JUMP_MS && now <= doubt.until + PLAUSIBLE_GAP_MS;
}

/** The doubt after a reading. The more a wrong clock would destroy, the longer there is to mend it. */
export function doubtAfter({ now, jump, notedAt }: Reading, earlier?: Doubt): Doubt | undefined {
  if (earlier && jump === 0 && concerns(earlier, now)) return earlier;
  const jumped = jump === 0 ? 0 : jump + (earlier?.jumped ?? 0);
  // A jump that ends at the noted time is a correction.
  const ahead = Math.min(jumped, now - notedAt);
  const gap = Math.abs(now - notedAt);
  // An hour for each day of a jump, and a quarter of one for each day of a gap.
  const length = Math.max(
    ahead > JUMP_MS ? Math.max(HOUR_MS, ahead / 24) : 0,
    gap > USUAL_GAP_MS ? gap / 96 : 0,
  );
  return length > 0 ? { since: now, until: now + Math.min(length, LONGEST_DOUBT_MS), jumped } : undefined;
}

/** Whether asking for a run is proof enough of the date. A nightly job asks under a wrong clock too. */
export function isEndedByRun(doubt: Doubt, { now, notedAt }: Reading): boolean {
  return doubt.jumped === 0 && Math.abs(now - notedAt) <= PLAUSIBLE_GAP_MS;
}
