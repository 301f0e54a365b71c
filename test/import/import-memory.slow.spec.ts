import { runCommand } from '../support/command';
import { upload } from '../support/import';
import { useRedis } from '../support/service';

const fixture = useRedis();

const fileOf = (header, length, rowOf) =>
  [header, ...Array.from({ length }, (_, index) => rowOf(index))].join('\n');
const uploadTraits = (service, body, query) =>
  service.send('POST', '/v1/traits/imports', { body, query, headers: { 'content-type': 'text/csv' } });

async function leaveFree(bytes) {
  await fixture.redis.client.config(
    'SET',
    'maxmemory',
    Number(await fixture.redis.info('used_memory')) + bytes,
  );
}
afterEach(() => fixture.redis.client.config('SET', 'maxmemory', 0));

it('warns in a dry run of the file that Redis then refuses, and not of one that fits', async () => {
  const service = await fixture.start();
  const daysOf = (days) => fileOf('user_id,date', days * 20, (row) => `${8e6 - row},-${row % days}d`);
  await leaveFree(10e6);

  expect((await upload(service, daysOf(5), { dryRun: true })).body.warnings).toBeUndefined();
  expect((await upload(service, daysOf(5))).status).toBe(200);

  expect((await upload(service, daysOf(30), { dryRun: true })).body.warnings).toEqual([
    expect.stringMatching(
      /^The file may not fit: it needs about 33 MB.* Redis has [\d.]+ MB free.*maxmemory/,
    ),
  ]);
  expect((await upload(service, daysOf(30))).status).toBe(503);
});

it('says in the command that some rows may be stored, once Redis has filled up', async () => {
  const input = fileOf('user_id,date', 600, (row) => `${8e6 - row},-${row % 30}d`);
  await leaveFree(10e6);

  const { code, stderr } = await runCommand(['import', '-'], { REDIS_URL: fixture.redis.url }, { input });

  expect(code).toBe(1);
  expect(stderr).toMatch(/^rollcall: Redis is full;.*\. Some rows may be stored; it is safe to import/m);
  expect(await fixture.redis.client.keys('user:view:*')).not.toEqual([]);
});

it.each([
  ['digits', {}, 500, (row) => `${8e6 - row},v${row}`],
  ['shards', { LAYOUT: 'sharded' }, 20, (row) => `${row * 1e6},v${row % 3}`],
  ['values', {}, 30_000, (row) => `${row},company number ${row}`],
  ['string ids', { USER_IDS: 'string' }, 30_000, (row) => `user-${row}@example.com,pro`],
])('warns of what the %s of a file of traits will add, within a third', async (_, settings, rows, rowOf) => {
  const service = await fixture.start(settings);
  const send = async (dryRun) =>
    (await uploadTraits(service, fileOf('user_id,plan', rows, rowOf), { columns: 'plan', dryRun })).body;
  const stored = async () => {
    const { client } = fixture.redis;
    const usages = await Promise.all(
      (await client.keys('*')).map((key) => client.memory('USAGE', key, 'SAMPLES', 0)),
    );
    return usages.reduce((sum, bytes) => sum + bytes, 0);
  };
  await leaveFree(1e6);
  const [, megabytes] = /needs about ([\d.]+) MB/.exec((await send(true)).warnings[0]);
  await leaveFree(1e9);
  expect((await send(false)).warnings).toBeUndefined();

  expect(Math.abs((megabytes * 1e6) / (await stored()) - 1)).toBeLessThan(1 / 3);
  await leaveFree(1e6);
  expect((await send(true)).warnings).toBeUndefined();
});
