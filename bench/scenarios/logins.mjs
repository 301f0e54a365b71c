import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import autocannon from 'autocannon';
import { DAYS, numbersBelow, USUAL_IDS, WINDOWS } from '../support/days.mjs';
import { loadBitmaps, settle } from '../support/loading.mjs';
import { randomBits } from '../support/population.mjs';
import { QUESTIONS } from '../support/questions.mjs';
import { ms, perSecond, printRow } from '../support/table.mjs';
import { median, percentile, timed } from '../support/timing.mjs';

const CONNECTIONS = 64;
const LOGINS_PER_CONNECTION = 1_000;
const ROUNDS = 5;
const PACED_LOGINS = 1_000;
const PACE_MS = 2;

export const title = 'Single logins';

const random = randomBits();
const anyId = () => (random() >>> 0) % USUAL_IDS;

/** Requests a second, where each connection sends its own list of requests once. */
async function rateOf(api, requestsOf) {
  const amount = CONNECTIONS * LOGINS_PER_CONNECTION;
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

async function loginRate(api, event) {
  const sent = new Set();
  const login = () => {
    const userId = anyId();
    sent.add(userId);
    const headers = { 'content-type': 'application/json' };
    return { method: 'POST', path: '/v1/logins', headers, body: JSON.stringify({ userId, event }) };
  };
  const rate = await rateOf(api, () => numbersBelow(LOGINS_PER_CONNECTION).map(login));
  assert.equal((await api.get('/v1/active/count', { event, match: 'ever' })).count, sent.size);
  return rate;
}

/** Each login leaves on time, whether or not the earlier ones have been answered. */
async function pacedLatencies(api) {
  const logins = [];
  while (logins.length < PACED_LOGINS) {
    logins.push(timed(() => api.post('/v1/logins', { userId: anyId() })));
    await sleep(PACE_MS);
  }
  return (await Promise.all(logins)).map((login) => login.ms);
}

async function whileReporting(api, work) {
  let isDone = false;
  const report = async () => {
    for (let round = 0; !isDone; round++) await QUESTIONS.retention.ask(api, WINDOWS[round % WINDOWS.length]);
  };
  const [result] = await Promise.all([work().finally(() => (isDone = true)), report()]);
  return result;
}

export async function run(stage) {
  const { api } = await stage.serve();
  await loadBitmaps(
    { redis: stage.redis, api },
    { ids: USUAL_IDS, days: numbersBelow(DAYS), layout: 'flat' },
  );
  await settle(api);
  await loginRate(api, 'warm-up');

  for (const appendfsync of ['always', 'everysec']) {
    await stage.persist(appendfsync);
    const [nothing, logins, idle, busy] = [[], [], [], []];
    for (const round of numbersBelow(ROUNDS)) {
      nothing.push(await rateOf(api, () => [{ method: 'GET', path: '/health/live' }]));
      logins.push(await loginRate(api, `${appendfsync}-${round}`));
      idle.push(...(await pacedLatencies(api)));
      busy.push(...(await whileReporting(api, () => pacedLatencies(api))));
    }
    printRow({
      work: `64 connections, \`appendfsync ${appendfsync}\``,
      rollcall: perSecond(median(logins)),
      beside: `\`GET /health/live\`: ${perSecond(median(nothing))}`,
      result: median(logins) / median(nothing),
    });
    printRow({
      work: `99th percentile beside retention reports, \`${appendfsync}\``,
      rollcall: ms(percentile(busy, 0.99)),
      beside: `Idle: ${ms(percentile(idle, 0.99))}`,
      result: percentile(busy, 0.99) / percentile(idle, 0.99),
    });
  }
}
