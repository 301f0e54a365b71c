import assert from 'node:assert/strict';
import { USUAL_IDS } from '../support/days.mjs';
import { DECISION_SQL } from '../support/decision-sql.mjs';
import { settle } from '../support/loading.mjs';
import { ARM, ARM_COLUMN, EVENTS, eventsOn, loadDay, SHOP_DAYS, SHOP_WINDOWS } from '../support/shop.mjs';
import { PACKING } from '../support/sparse.mjs';
import { ms, printRow } from '../support/table.mjs';
import { race } from '../support/timing.mjs';
import { loadTrait } from '../support/trait-loading.mjs';
import { Warehouse } from '../support/warehouse.mjs';

const PACKED_PREFIX = 'packed:';

export const title = 'Experiments, signals and funnels of any attempt, 10 million ids';

const countsOf = ({ users, converted }) => [users, converted];

async function askSignals(api, query) {
  const { signals } = await api.get('/v1/reports/signals', query);
  return Object.fromEntries(
    signals.map((signal) => [signal.event, [signal.with, signal.without].flatMap(countsOf)]),
  );
}

const QUESTIONS = {
  experiment: {
    work: 'An experiment with two arms',
    ask: async (api, range) =>
      (await api.get('/v1/reports/experiment', { ...range, by: ARM.name, goal: 'purchase' })).arms.map(
        countsOf,
      ),
  },
  funnel: {
    work: 'A 3-step funnel with `attempts=any`',
    ask: async (api, range) => {
      const query = { ...range, steps: ['view', 'cart', 'purchase'], attempts: 'any' };
      return (await api.get('/v1/reports/funnel', query)).steps.map(({ count }) => count);
    },
  },
  signals: { work: 'Signals over 20 events, of new visitors', ask: askSignals },
  buyerSignals: {
    work: 'Signals over 20 events, of new buyers',
    ask: (api, range) => askSignals(api, { ...range, event: 'purchase' }),
  },
};

/** Copies the store under a prefix, for a service that then packs its days. */
async function servePacked(stage) {
  for (const key of await stage.redis.keys('*')) await stage.redis.copy(key, PACKED_PREFIX + key);
  return stage.serve({ ...PACKING, KEY_PREFIX: PACKED_PREFIX });
}

export async function run(stage) {
  const plain = await stage.serve();
  const store = { redis: stage.redis, api: plain.api };
  const warehouse = await Warehouse.open(stage.directory, [ARM_COLUMN]);
  for (const day of SHOP_DAYS) {
    for (const [event, ids] of eventsOn(day)) {
      await Promise.all([loadDay(store, day, ids, event), warehouse.add(day, ids, event)]);
    }
  }
  await loadTrait(store, ARM, { ids: USUAL_IDS, layout: 'flat' });
  await warehouse.rows(
    `CREATE TABLE arms AS SELECT user_id::INTEGER AS user_id, ${ARM_COLUMN} FROM range(${USUAL_IDS}) AS ids(user_id)`,
  );
  const packed = await servePacked(stage);
  await Promise.all([warehouse.finishLoading(), settle(plain.api), settle(packed.api)]);
  const { events } = await packed.api.get('/v1/storage');
  // Only the days of `view` are too full to be packed.
  assert.equal(
    events.filter(({ packedDays }) => packedDays === SHOP_DAYS.length - 2).length,
    EVENTS.length - 1,
  );

  for (const [question, { work, ask }] of Object.entries(QUESTIONS)) {
    const { best } = await warehouse.contenders(DECISION_SQL[question], SHOP_WINDOWS[0]);
    const { peer, ...times } = await race(SHOP_WINDOWS, {
      plain: ({ range }) => ask(plain.api, range),
      packed: ({ range }) => ask(packed.api, range),
      peer: best.ask,
    });
    for (const [days, time] of Object.entries(times)) {
      const beside = `${best.name}: ${ms(peer)}`;
      printRow({ work: `${work}, ${days} days`, rollcall: ms(time), beside, result: peer / time });
    }
  }
  warehouse.close();
}
