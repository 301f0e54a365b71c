import { eventually } from '../support/eventually';
import { useHosts } from '../support/host';
import { freePort } from '../support/redis';
import { useRedis } from '../support/service';

const hosts = useHosts();
const fixture = useRedis();

const freeze = () => fixture.redis.process.kill('SIGSTOP');
const thaw = () => fixture.redis.process.kill('SIGCONT');
const sockets = () => process.getActiveResourcesInfo().filter((kind) => kind === 'TCPSocketWrap').length;
const eventuallyLists = (rollcall, userIds) =>
  eventually(async () => expect(await rollcall.listActive({ from: '-1d' })).toMatchObject({ userIds }));

it.each([
  ['away', () => fixture.redis.kill(), () => fixture.redis.launch()],
  ['frozen', freeze, thaw],
])('starts while Redis is %s, and stores the visits afterwards', async (_, stop, resume) => {
  await stop();
  let host;
  try {
    host = await hosts.start({ redisUrl: fixture.redis.url });
    [1, 2].forEach((userId) => host.rollcall.track(userId));
    await expect(host.rollcall.countActive()).rejects.toMatchObject({ status: 503, retryAfter: 1 });
  } finally {
    await resume();
  }

  await eventuallyLists(host.rollcall, [1, 2]);
  expect(host.logs).toContain('log [Rollcall] Ready');
});

it('holds a bounded queue and no more sockets while Redis is frozen', async () => {
  let dropped = 0;
  const onError = ({ userIds }) => (dropped += userIds.length);
  const { rollcall } = await hosts.start({ redisUrl: fixture.redis.url, maxQueued: 3, onError });
  await rollcall.runRollups();
  const before = sockets();
  freeze();
  try {
    for (let userId = 0; userId < 1_000; userId++) rollcall.track(userId);
    await expect(rollcall.flush({ timeoutMs: 3_000 })).rejects.toThrow('Not all visits are stored');
    expect(sockets()).toBeLessThanOrEqual(before);
  } finally {
    thaw();
  }

  expect(dropped).toBe(997);
  await eventuallyLists(rollcall, [0, 1, 2]);
});

it('closes while its service is away, and reports the visits that it loses', async () => {
  const lost = [];
  const onError = ({ userIds }) => lost.push(...userIds);
  const { rollcall } = await hosts.start({ url: `http://127.0.0.1:${await freePort()}`, onError });
  rollcall.track(7);
  await hosts.closeAll();

  expect(lost).toEqual([7]);
});
