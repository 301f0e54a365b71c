import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { NestFactory } from '@nestjs/core';
import autocannon from 'autocannon';
import { Rollcall, RollcallModule } from '../../dist/index.js';
import { numbersBelow, scatteredId } from '../support/days.mjs';
import { perSecond, printRow } from '../support/table.mjs';
import { median, timed } from '../support/timing.mjs';

const HOST = fileURLToPath(new URL('../support/host.mjs', import.meta.url));
const ROUNDS = 3;
/** Two hosts' rates differ by less than one host's do from round to round. */
const HOST_ROUNDS = 7;
const REPEATS = 5_000_000;
const DISTINCT_USERS = 500_000;
const USERS_PER_FLUSH = 50_000;
const HOST_USERS = 5_000;

export const title = 'In an application';

async function withRollcall(options, work) {
  const module = RollcallModule.forRoot(options);
  const app = await NestFactory.createApplicationContext(module, { logger: ['error'] });
  return work(app.get(Rollcall)).finally(() => app.close());
}

const countOf = async (rollcall, event) => (await rollcall.countActive({ event, from: '-1d' })).count;

async function repeatRate(rollcall) {
  const { ms } = await timed(() => {
    for (let call = 0; call < REPEATS; call++) rollcall.track(42);
  });
  await rollcall.flush();
  return (REPEATS / ms) * 1000;
}

/** Each round has users of its own, so that they are new to their minute as well as to their day. */
async function distinctRate(rollcall, round) {
  const [event, first] = [`round-${round}`, round * DISTINCT_USERS];
  const { ms } = await timed(async () => {
    for (let user = 1; user <= DISTINCT_USERS; user++) {
      rollcall.track(scatteredId(first + user), event);
      if (user % USERS_PER_FLUSH === 0) await rollcall.flush();
    }
  });
  assert.equal(await countOf(rollcall, event), DISTINCT_USERS);
  return (DISTINCT_USERS / ms) * 1000;
}

/** The second store notes the times of visits. They take turns. */
async function compareStores(...stores) {
  const rates = stores.map(() => []);
  for (const round of numbersBelow(ROUNDS)) {
    for (const [index, store] of stores.entries()) rates[index].push(await distinctRate(store, round));
  }
  assert.equal((await stores[1].countOnline()).count, ROUNDS * DISTINCT_USERS);
  const [plain, withTimes] = rates.map(median);
  printRow({ work: '`track` of distinct users, until stored', rollcall: perSecond(plain) });
  printRow({
    work: 'The same with `RECENT_HOURS`',
    rollcall: perSecond(withTimes),
    beside: `Without: ${perSecond(plain)}`,
    result: withTimes / plain,
  });
}

async function requestRate(url) {
  const result = await autocannon({ url, connections: 64, duration: 2 });
  assert.equal(result.non2xx + result.errors, 0);
  return result['2xx'] / result.duration;
}

async function compareHosts(platform, redisUrl) {
  const store = { redisUrl, keyPrefix: `${platform}:` };
  const hosts = [false, true].map((isTracked) => {
    const options = JSON.stringify({ platform, ...store, users: HOST_USERS, isTracked });
    return spawn(process.execPath, [HOST, options], { stdio: ['ignore', 'pipe', 'inherit'] });
  });
  const rates = [[], []];
  try {
    const urls = await Promise.all(hosts.map(async ({ stdout }) => `${await once(stdout, 'data')}`.trim()));
    for (let round = 0; round <= HOST_ROUNDS; round++) {
      for (const [index, url] of urls.entries()) rates[index].push(await requestRate(url));
    }
  } finally {
    await Promise.all(hosts.map((host) => host.kill() && once(host, 'close')));
  }
  assert.equal(await withRollcall(store, countOf), HOST_USERS);
  // The first round only warms up.
  const [plain, tracked] = rates.map((values) => median(values.slice(1)));
  printRow({
    work: `An empty route on ${platform}, tracked`,
    rollcall: perSecond(tracked),
    beside: `Without the module: ${perSecond(plain)}`,
    result: tracked / plain,
  });
}

export async function run(stage) {
  const { redisUrl } = stage;
  await stage.persist('everysec');
  await withRollcall({ redisUrl }, async (rollcall) => {
    const repeats = [];
    while (repeats.length < ROUNDS) repeats.push(await repeatRate(rollcall));
    printRow({ work: '`track` of a repeated user', rollcall: perSecond(median(repeats)) });
    await withRollcall({ redisUrl, keyPrefix: 'timed:', recentHours: 48 }, (other) =>
      compareStores(rollcall, other),
    );
  });
  for (const platform of ['Express', 'Fastify']) await compareHosts(platform, redisUrl);
}
