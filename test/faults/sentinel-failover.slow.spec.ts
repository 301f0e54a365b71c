import { eventually } from '../support/eventually';
import { forThisTest, rounds, startService } from '../support/faults';
import { Load } from '../support/load';
import { caughtUp } from '../support/redis';
import { TestSentinels } from '../support/sentinel';

describe('a Sentinel failover under load', () => {
  it('needs no restart, and loses nothing that had reached the replica', async () => {
    const group = await forThisTest(TestSentinels.start({ downAfterMs: 1_500 }));
    const load = await Load.start(await startService({ ...group.settings, USER_IDS: 'string' }));

    for (let round = 0; round < rounds(1, 6); round++) {
      load.faults++;
      await group.settled();
      const { master, replica } = await group.roles();
      await load.mayLose(async () => {
        await caughtUp(replica, master);
        await Promise.all([load.meets(503), master.process.kill(round % 2 ? 'SIGSTOP' : 'SIGKILL')]);
        await eventually(async () => expect((await group.roles()).master.port).toBe(replica.port), 50_000);
      });
      await load.served();
      await master.restart();
    }

    await load.verify(503);
  });

  it('is followed when it is announced while the service is asking for the master', async () => {
    const group = await forThisTest(TestSentinels.start());
    await group.settled();
    const service = await startService(group.settings);
    const load = await Load.start(service);
    const { master, replica } = await group.roles();
    const lookups = (sign) =>
      Promise.all(
        group.sentinels.map(({ client }) =>
          client.acl('SETUSER', 'default', `${sign}sentinel|get-master-addr-by-name`),
        ),
      );

    load.faults++;
    await lookups('-');
    await Promise.all([load.meets(503), master.client.client('KILL', 'TYPE', 'normal')]);
    await caughtUp(replica, master);
    await eventually(() =>
      group.sentinels[0].client.call('SENTINEL', 'FAILOVER', group.settings.REDIS_MASTER),
    );
    for (const sentinel of group.sentinels) {
      await eventually(
        async () => expect(await sentinel.info('master0')).toContain(`:${replica.port},`),
        50_000,
      );
    }
    await lookups('+');

    await load.served();
    await load.verify(503);
  });
});
