import { Command } from '../support/command';
import { eventually } from '../support/eventually';
import { DURABLE, forThisTest, rounds, startService, untilReady } from '../support/faults';
import { Load } from '../support/load';
import { TestRedis } from '../support/redis';
import { Tap } from '../support/tap';

let redis;

beforeEach(async () => {
  redis = await forThisTest(TestRedis.start(DURABLE));
});

describe.each([
  { USER_IDS: 'integer', LAYOUT: 'sharded' },
  { USER_IDS: 'string', LAYOUT: 'flat' },
])('kill -9 under load, with $USER_IDS ids', (settings) => {
  it('of the service loses no acknowledged login', async () => {
    const serve = () => new Command([], { ...settings, REDIS_URL: redis.url });
    let command = serve();
    const load = await Load.start(await command.api());

    for (let round = 0; round < rounds(2, 20); round++) {
      load.faults++;
      await Promise.all([load.meets('broken'), command.stop('SIGKILL')]);
      command = serve();
      load.api = await command.api();
      await load.served();
    }

    await load.verify('broken');
  });

  it('of a durable Redis loses no acknowledged login, and the service recovers by itself', async () => {
    const load = await Load.start(await startService({ ...settings, REDIS_URL: redis.url }));

    for (let round = 0; round < rounds(3, 50); round++) {
      load.faults++;
      await Promise.all([load.meets(503), redis.restart()]);
      await load.served();
    }

    await load.verify(503);
  });
});

it('the connection that follows a crash in mid-command is kept', async () => {
  const tap = await Tap.before(redis);
  const service = await startService({ REDIS_URL: tap.url });
  await tap.strike({
    before: /^ping/,
    work: () => service.get('/health/ready'),
    fault: () => redis.restart(),
  });
  await untilReady(service);
  // The one that readiness has just used, which ends with a read of the stored settings.
  const connection = async () => {
    await service.get('/health/ready');
    return /^id=(\d+) .* age=(\d+) .* cmd=m?get /m.exec(await redis.client.client('LIST'));
  };
  const [, id] = await connection();

  // Past the time limit of the command that was never answered.
  await eventually(async () => {
    const [, , age] = (await connection()) ?? [];
    expect(Number(age ?? Infinity)).toBeGreaterThan(2);
  });

  expect((await connection())?.[1]).toBe(id);
});
