import assert from 'node:assert/strict';
import autocannon from 'autocannon';
import { DAYS, numbersBelow, USUAL_IDS, WINDOWS } from '../support/days.mjs';
import { loadBitmaps, settle } from '../support/loading.mjs';
import { anyId, latenciesBeside, pacedLatencies } from '../support/paced-visits.mjs';
import { QUESTIONS } from '../support/questions.mjs';
import { ms, perSecond, printRow } from '../support/table.mjs';
import { median, percentile } from '../support/timing.mjs';

const CONNECTIONS = 64;
const VISITS_PER_CONNECTION = 1_000;
const ROUNDS = 5;

export const title = 'Single visits';

/** Requests a second, where each connection sends its own list of requests once. */
async function rateOf(api, requestsOf) {
  const amount = CONNECTIONS * VISITS_PER_CONNECTION;
  const setupClient = (client) => client.setRequests(requestsOf());
  const load = autocannon({ url: api.url, connections: CONNECTIONS, amount, setupClient });
  let [first, last] = [];
  load.on('response', () => {
    last = performance.now();
    first ??= last;
  });
  assert.equal((await load)['2xx'], amount);
  return (amount / (last - first)) * 1000;
}

async function visitRate(api, event) {
  const sent = new Set();
  const visit = () => {
    const userId = anyId();
    sent.add(userId);
    const headers = { 'content-type': 'application/json' };
    return { method: 'POST', path: '/v1/logins', headers, body: JSON.stringify({ userId, event }) };
  };
  const rate = await rateOf(api, () => numbersBelow(VISITS_PER_CONNECTION).map(visit));
  assert.equal((await api.get('/v1/active/count', { event, match: 'ever' })).count, sent.size);
  return rate;
}

export async function run(stage) {
  const { api } = await stage.serve();
  await loadBitmaps(
    { redis: stage.redis, api },
    { ids: USUAL_IDS, days: numbersBelow(DAYS), layout: 'flat' },
  );
  await settle(api);
  await visitRate(api, 'warm-up');
  const report = (round) => QUESTIONS.retention.ask(api, WINDOWS[round % WINDOWS.length]);

  for (const appendfsync of ['always', 'everysec']) {
    await stage.persist(appendfsync);
    const [nothing, visits, idle, busy] = [[], [], [], []];
    for (const round of numbersBelow(ROUNDS)) {
      nothing.push(await rateOf(api, () => [{ method: 'GET', path: '/health/live' }]));
      visits.push(await visitRate(api, `${appendfsync}-${round}`));
      idle.push(...(await pacedLatencies(api)));
      busy.push(...(await latenciesBeside(api, [report])));
    }
    printRow({
      work: `64 connections, \`appendfsync ${appendfsync}\``,
      rollcall: perSecond(median(visits)),
      beside: `\`GET /health/live\`: ${perSecond(median(nothing))}`,
      result: median(visits) / median(nothing),
    });
    printRow({
      work: `99th percentile beside retention reports, \`${appendfsync}\``,
      rollcall: ms(percentile(busy, 0.99)),
      beside: `Idle: ${ms(percentile(idle, 0.99))}`,
      result: percentile(busy, 0.99) / percentile(idle, 0.99),
    });
  }
}
