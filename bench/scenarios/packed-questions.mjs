import assert from 'node:assert/strict';
import { DAYS, USUAL_IDS, windowFrom } from '../support/days.mjs';
import { settle } from '../support/loading.mjs';
import { QUESTIONS } from '../support/questions.mjs';
import { loadSparse, PACKING } from '../support/sparse.mjs';
import { ms, printRow } from '../support/table.mjs';
import { race } from '../support/timing.mjs';

const EVENTS = { '1%': 0.01, '0.1%': 0.001 };
const HISTORY = windowFrom(DAYS - 180, 180);
/** All their days are packed. */
const WINDOWS = [0, 1, 2, 3, 4, 5, 6].map((first) => windowFrom(first));

export const title = 'Questions on packed days, 10 million ids';

const asking = (work, path) => ({ work, ask: (api, { range }) => api.get(path, range) });
const ASKED = [
  QUESTIONS.users,
  asking('DAU of 30 days', '/v1/reports/active'),
  asking('Lifecycle of 30 days', '/v1/reports/lifecycle'),
  QUESTIONS.retention,
  QUESTIONS.stickiness,
  asking("A user's profile", '/v1/users/8'),
];

export async function run(stage) {
  const services = {};
  for (const [name, settings] of Object.entries({ plain: {}, packed: PACKING })) {
    const prefix = `${name}:`;
    services[name] = await stage.serve({
      ...settings,
      KEY_PREFIX: prefix,
      ADOPT_EVENTS: Object.keys(EVENTS).join(),
    });
    for (const [event, share] of Object.entries(EVENTS)) {
      await loadSparse(stage.redis, { event, share, prefix, ids: USUAL_IDS, days: HISTORY.days });
    }
  }
  await Promise.all(Object.values(services).map(({ api }) => settle(api)));
  for (const { packedDays } of (await services.packed.api.get('/v1/storage')).events) {
    assert.equal(packedDays, HISTORY.days.length - 2);
  }

  for (const event of Object.keys(EVENTS)) {
    const windows = WINDOWS.map(({ range }) => ({ range: { ...range, event } }));
    for (const { work, ask } of ASKED) {
      const { plain, packed } = await race(windows, {
        plain: (window) => ask(services.plain.api, window),
        packed: (window) => ask(services.packed.api, window),
      });
      printRow({
        work: `${work}, ${event} a day`,
        rollcall: ms(packed),
        beside: `Plain: ${ms(plain)}`,
        result: packed / plain,
      });
    }
  }
}
