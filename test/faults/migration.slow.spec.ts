import { TestCluster } from '../support/cluster';
import { Command } from '../support/command';
import { DURABLE, forThisTest, rounds, startService } from '../support/faults';
import { Load } from '../support/load';

describe('slots that migrate under load', () => {
  it.each([
    ['integer', ['{0}', 'rollcall:catalog:shards', '{1}']],
    ['string', ['{0}', 'rollcall:next-offset', '{ids1}']],
  ])('lose no login and spoil no answer, with %s ids', async (USER_IDS, [shard, ...others]) => {
    const cluster = await forThisTest(TestCluster.start());
    const load = await Load.start(await startService({ ...cluster.settings, USER_IDS }));
    // The shard moves to this one first.
    await cluster.grow();

    for (let round = 0; round < rounds(1, 10); round++) {
      load.faults++;
      await cluster.migrate(shard, () => load.meets(503));
      for (const key of others) await cluster.migrate(key, () => undefined);
      await load.served();
    }

    await load.verify(503);
  });

  it('do not crash the service when the master that they move to does', async () => {
    const cluster = await forThisTest(TestCluster.start({ options: DURABLE }));
    const load = await Load.start(await new Command([], { ...cluster.settings, USER_IDS: 'string' }).api());

    // Every login needs this key, and is sent after it to the other master.
    await cluster.migrate('rollcall:catalog:events', async (target) => {
      await load.served();
      load.faults++;
      await Promise.all([load.meets(503), target.kill()]);
      await load.meets(503);
      await target.restart();
    });

    await load.served();
    await load.verify(503);
  });
});
