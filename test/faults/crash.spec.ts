import { Command } from '../support/command';
import { DURABLE, forThisTest, rounds, startService } from '../support/faults';
import { Load } from '../support/load';
import { TestRedis } from '../support/redis';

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
      await Promise.all([load.meets(503), redis.restart()]);
      await load.served();
    }

    await load.verify(503);
  });
});
