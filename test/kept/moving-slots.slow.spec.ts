import { execFileSync } from 'node:child_process';
import { TestCluster } from '../support/cluster';
import { eventually } from '../support/eventually';
import { forThisTest, startService } from '../support/faults';
import { redisProgram } from '../support/redis';
import { cacheUseDuring, dayKeyOf, LAST_WEEK, YESTERDAY } from '../support/repeated.questions';

const KEY = `{0}${dayKeyOf(YESTERDAY)}`;
const WEEK = { from: LAST_WEEK, to: YESTERDAY };

const banner = execFileSync(redisProgram(), ['--version'], { encoding: 'utf8' });
const [major, minor] = /v=(\d+)\.(\d+)/.exec(banner).slice(1).map(Number);
const isValkey = banner.startsWith('Valkey');
const hasAtomicMigration = major >= 9 || (!isValkey && major === 8 && minor >= 4);

let cluster, service, slot, source;

const idOf = ({ client }) => client.cluster('MYID');
const ask = () => service.count(WEEK);

async function countOrStatus() {
  const { status, body } = await service.get('/v1/active/count', WEEK);
  return body.count ?? status;
}

async function addMaster() {
  await cluster.grow();
  return cluster.masters.at(-1);
}

async function expectKept(count) {
  await eventually(async () => expect(await cacheUseDuring(service, ask)).toEqual({ hits: 1, misses: 0 }));
  expect(await ask()).toBe(count);
}

beforeEach(async () => {
  cluster = await forThisTest(TestCluster.start());
  service = await startService(cluster.settings);
  await service.record([1], YESTERDAY);
  await service.tick();
  ({ slot, master: source } = await cluster.holdersOf(KEY));
});

describe('a kept answer on a Cluster', () => {
  (hasAtomicMigration ? it : it.skip)(
    'follows a slot that moves at once to a new master (needs Redis 8.4 or Valkey 9)',
    async () => {
      const target = await addMaster();
      await expectKept(1);
      // Redis reports the keys that have left only when its timer deletes them.
      await source.client.config('SET', 'hz', 1);

      if (isValkey)
        await source.client.cluster('MIGRATESLOTS', 'SLOTSRANGE', slot, slot, 'NODE', await idOf(target));
      else await target.client.cluster('MIGRATION', 'IMPORT', slot, slot);
      await eventually(() => target.client.setbit(KEY, 2, 1));

      expect([2, 503]).toContain(await countOrStatus());
      await expectKept(2);
      await target.client.setbit(KEY, 3, 1);
      expect(await ask()).toBe(3);
    },
  );

  it('is not used once a new day of its slot can be written on a new master, before any key has moved', async () => {
    const target = await addMaster();
    await expectKept(1);

    await target.client.cluster('SETSLOT', slot, 'IMPORTING', await idOf(source));
    await source.client.cluster('SETSLOT', slot, 'MIGRATING', await idOf(target));
    await target.client
      .pipeline()
      .asking()
      .setbit(`{0}${dayKeyOf(LAST_WEEK)}`, 2, 1)
      .exec();

    expect([2, 503]).toContain(await countOrStatus());
  });

  it('is not used while its master holds writes back, as it does when it hands a slot over', async () => {
    await expectKept(1);

    await source.client.client('PAUSE', 1_500, 'WRITE');

    expect(await cacheUseDuring(service, countOrStatus)).toMatchObject({ hits: 0 });
    await expectKept(1);
  });
});
