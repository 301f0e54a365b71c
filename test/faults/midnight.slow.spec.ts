import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from '../support/command';
import { eventually } from '../support/eventually';
import { forThisTest, rounds, startService } from '../support/faults';
import { History } from '../support/history';
import { Load } from '../support/load';
import { TestRedis } from '../support/redis';
import { NOW, TestClock } from '../support/service';
import { scriptNaming, Tap } from '../support/tap';

const LOCK = 'rollcall:rollup-lock';
/** The week's last shard, in the window that ends on the 19th. */
const LAST_STEP = scriptNaming('{3}week_logined', '{3}user:view:2020-5-19');

let redis;

beforeEach(async () => {
  redis = await forThisTest(TestRedis.start());
});

const settingsFor = ({ url }) => ({ REDIS_URL: url, LAYOUT: 'sharded' });

async function expectBuilt(api, model) {
  for (const name of ['week_logined', 'month_loginOnce']) {
    const built = { to: '2020-05-19', precomputed: true, count: model.rollup(name).size };
    expect(await api.ask(`/v1/rollups/${name}`)).toMatchObject(built);
  }
}

describe('at midnight', () => {
  it('another of three replicas finishes the rollups when the runner is killed', async () => {
    const CLOCK_FILE = join(redis.directory, 'clock');
    const setClocks = (time) => {
      writeFileSync(`${CLOCK_FILE}.next`, time);
      renameSync(`${CLOCK_FILE}.next`, CLOCK_FILE);
    };
    const NODE_OPTIONS = `--require "${require.resolve('../support/file-clock.cjs')}"`;
    // The clocks stand still, so the schedule always finds midnight half a second away.
    setClocks('2020-05-19T23:59:59.500Z');
    const taps = await Promise.all([1, 2, 3].map(() => Tap.before(redis)));
    const replicas = taps.map((tap) => new Command([], { ...settingsFor(tap), CLOCK_FILE, NODE_OPTIONS }));
    await Promise.all(replicas.map((replica) => replica.api()));
    // It has no schedule, and its clock is set only after the run that every start makes.
    const observer = await startService(settingsFor(redis), new TestClock('2020-05-19T12:00:00Z'));
    observer.clock.set(NOW);
    const load = await Load.start(observer);

    const holds = taps.map((tap, index) => tap.hold(LAST_STEP).then(() => index));
    setClocks('2020-05-20T00:00:00Z');
    const runner = await Promise.race(holds);
    load.faults++;
    await replicas[runner].stop('SIGKILL');
    taps.forEach((tap) => tap.disarm());

    expect(await observer.ask('/v1/rollups/week_logined')).toMatchObject({ precomputed: false });
    // The quick form does not wait for the dead runner's lease to run out.
    expect(await redis.client.pexpire(LOCK, rounds(1, 14_000), 'XX')).toBe(1);
    await eventually(() => expectBuilt(observer, load.history.model), 60_000);
    await load.verify();
  });

  it("yesterday's run, held up, does not overwrite today's", async () => {
    const tap = await Tap.before(redis);
    const slow = await startService(settingsFor(tap), new TestClock('2020-05-19T23:59:59Z'));
    const prompt = await startService(settingsFor(redis));
    const { model } = await History.record(prompt);

    const reply = await tap.strike({
      before: /\{2\}week_logined/,
      work: () => slow.post('/v1/rollups/run'),
      fault: () => prompt.post('/v1/rollups/run'),
    });

    expect(reply.status).toBe(409);
    await expectBuilt(prompt, model);
  });
});
