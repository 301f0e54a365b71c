import { dateOf, keyOf, numbersBelow, USUAL_IDS } from '../support/days.mjs';
import { setBits } from '../support/plain-recipe.mjs';
import { activeIds, shuffle } from '../support/population.mjs';
import { ms, printRow } from '../support/table.mjs';
import { race } from '../support/timing.mjs';

const IDS = 1_000_000;
const ROUNDS = 4;

export const title = 'Batches';

export async function run(stage) {
  const { api } = await stage.serve();
  await stage.persist('always');
  const days = numbersBelow(ROUNDS).map((day) => {
    const active = new Set([...activeIds(USUAL_IDS, day), ...activeIds(USUAL_IDS, day + 1)]);
    return { day, ids: shuffle([...active]).slice(0, IDS) };
  });
  const stored = async (key) => {
    const lastByte = USUAL_IDS / 8 - 1;
    return Buffer.concat([await stage.redis.getrangeBuffer(key, 0, lastByte)], lastByte + 1);
  };

  const { rollcall, plain } = await race(days, {
    rollcall: ({ day, ids }) => api.record(ids, { at: dateOf(day) }).then(() => stored(keyOf(day))),
    plain: ({ day, ids }) => setBits(stage.redis, `plain:${day}`, ids).then(() => stored(`plain:${day}`)),
  });
  const [work, beside] = ['A million ids, in random order', `Pipelined SETBIT: ${ms(plain)}`];
  printRow({ work, rollcall: ms(rollcall), beside, result: plain / rollcall });
}
