import { TestCluster } from '../support/cluster';
import { Command } from '../support/command';
import { forThisTest, rounds, untilReady } from '../support/faults';
import { Load } from '../support/load';
import { TestRedis } from '../support/redis';

const PROMISED_MS = 3_000;
/** Far more than may run at once, so that most wait in the queue. */
const QUEUED_REPORTS = 30;

/** Only the long form is timed: it has the machine to itself. The quick one needs a reply before the thaw. */
function impatient(api) {
  const signal = () => AbortSignal.timeout(rounds(60_000, PROMISED_MS));
  const send = (method, path, options) => api.send(method, path, { ...options, signal: signal() });
  return Object.assign(Object.create(api), { send });
}

/** Every kind of request that needs shard 0. Those that write concern nobody whom the load knows. */
function requestsOfEveryKind(api, { questions }) {
  return [
    ...Array.from({ length: QUEUED_REPORTS }, () => questions.retention.ask(api)),
    ...Object.entries(questions).flatMap(([name, { ask }]) => (name === 'profile' ? [] : ask(api))),
    api.get('/health/ready'),
    api.get('/v1/rollups'),
    api.get('/v1/users/0'),
    api.get('/v1/users/0/days/today'),
    api.post('/v1/logins', { userId: 900_000, event: 'other' }),
    api.post('/v1/logins/batch', { userIds: [900_000], event: 'other' }),
    api.post('/v1/rollups/run'),
    api.post('/v1/users/erase', { userIds: [900_000] }),
    api.delete('/v1/users/900000/days/today'),
    api.delete('/v1/events/other', { from: 'today', to: 'today' }),
  ];
}

async function oneRedis() {
  const redis = await forThisTest(TestRedis.start());
  return { settings: { REDIS_URL: redis.url }, victim: redis };
}

async function oneMasterOfThree() {
  const cluster = await forThisTest(TestCluster.start({ options: { 'cluster-node-timeout': 900_000 } }));
  return { settings: cluster.settings, victim: (await cluster.holdersOf('{0}')).master };
}

describe.each([
  ['Redis', oneRedis],
  ['one master of a cluster', oneMasterOfThree],
])('while %s is frozen', (_, startRedis) => {
  it('every request gets 503, and what is refused is not kept', async () => {
    const { settings, victim } = await startRedis();
    // The long form sends several times this much.
    const command = new Command([], { ...settings, NODE_OPTIONS: '--max-old-space-size=128' });
    const api = await command.api();
    const load = await Load.start(api);
    const history = { questions: load.history.questions };
    const flood = { event: 'flood', userIds: Array.from({ length: 10_000 }, (_, n) => n) };

    for (let round = 0; round < rounds(1, 4); round++) {
      load.faults++;
      victim.process.kill('SIGSTOP');
      // The first wave finds a connection that seems well, and the second a known outage.
      for (let wave = 0; wave < 2; wave++) {
        const replies = await Promise.all(requestsOfEveryKind(impatient(api), history));
        expect(replies.map(({ status }) => status)).toEqual(replies.map(() => 503));
      }
      for (let batch = 0; batch < rounds(20, 2_000); batch++) {
        expect(await impatient(api).post('/v1/logins/batch', flood)).toMatchObject({ status: 503 });
      }
      expect(await api.get('/health/live')).toMatchObject({ status: 200 });
      victim.process.kill('SIGCONT');
      await untilReady(api);
      await load.served();
    }

    await load.verify(503);
    expect(await api.count({ event: 'flood', match: 'ever' })).toBe(0);
  });
});
