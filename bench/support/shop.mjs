// A shop with twenty events. Each is done on some of the usual population's visits, drawn anew each day.
import { dateOf, DAYS, keyOf, numbersBelow, USUAL_IDS, WINDOW_DAYS, windowFrom } from './days.mjs';
import { activeIds, randomBits } from './population.mjs';

const rarely = (name, events, rarity) => numbersBelow(events).map((index) => [`${name}${index}`, rarity]);

/** One visit in so many has each event. */
const RARITY = {
  view: 1,
  cart: 4,
  purchase: 16,
  ...Object.fromEntries([...rarely('rare', 7, 100), ...rarely('rarest', 10, 1_000)]),
};
export const EVENTS = Object.keys(RARITY);

/** Everyone is in one of two arms, scattered over the ids. */
export const ARM = {
  name: 'arm',
  values: ['control', 'new'],
  indexOf: (id) => Math.imul(id, 0x9e3779b1) >>> 31,
};

/** `ARM.indexOf` as a column for DuckDB. */
export const ARM_COLUMN = `(user_id::BIGINT * ${0x9e3779b1} % ${2 ** 32} >> 31)::UTINYINT AS arm`;

/** The shop opened before the usual days, so that two weeks follow each window. DuckDB counts from its opening. */
const EARLIER_DAYS = 8;
export const SHOP_DAYS = numbersBelow(EARLIER_DAYS + DAYS);
export const SHOP_WINDOWS = numbersBelow(6).map((first) => ({
  days: SHOP_DAYS.slice(first, first + WINDOW_DAYS),
  range: windowFrom(first - EARLIER_DAYS).range,
}));

/** Takes each of the ids with a chance of one in `rarity`, by drawing the gaps between them. */
function sampleOf(ids, rarity, random) {
  const gap = () => Math.floor(Math.log(1 - (random() >>> 0) / 2 ** 32) / Math.log(1 - 1 / rarity));
  const sample = [];
  for (let index = gap(); index < ids.length; index += 1 + gap()) sample.push(ids[index]);
  return sample;
}

/** Each event with its users on one of `SHOP_DAYS`. */
export function eventsOn(day) {
  const visitors = activeIds(USUAL_IDS, day);
  return EVENTS.map((event, index) => [event, sampleOf(visitors, RARITY[event], randomBits(index, day, 1))]);
}

/** One visit makes Rollcall register the day's key, and its bytes then go straight to Redis. */
export async function loadDay({ redis, api }, shopDay, ids, event) {
  const day = shopDay - EARLIER_DAYS;
  const bitmap = Buffer.alloc((ids.at(-1) >>> 3) + 1);
  for (const id of ids) bitmap[id >>> 3] |= 0x80 >>> (id & 7);
  await api.record(ids.slice(-1), { at: dateOf(day), event });
  await redis.setrange(keyOf(day, event), 0, bitmap);
}
