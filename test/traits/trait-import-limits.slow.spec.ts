import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { refusal } from '../support/api';
import { useBrowser } from '../support/browser';
import { runCommand } from '../support/command';
import { addressOf, alertOf, control } from '../support/dashboard';
import { temporaryDirectory } from '../support/redis';
import { useRedis } from '../support/service';
import { range, setTraits, uploadTraits } from '../support/traits';

jest.setTimeout(300_000);

const open = useBrowser();
const fixture = useRedis();

const MILLION = 1_000_000;

const fileOf = (header, length, rowOf) => `${header}\n${range(length).map(rowOf).join('\n')}\n`;
const traitsOf = async (api, userId) => (await api.ask(`/v1/users/${userId}`)).traits;
const identify = (userId, traits) => ({ type: 'identify', userId, traits });

/** Imports a file after a dry run, which must say the same. */
async function rehearsed(service, file, columns) {
  const rehearsal = await uploadTraits(service, file, { columns, dryRun: true });
  const reply = await uploadTraits(service, file, { columns });
  expect([rehearsal.status, rehearsal.body]).toEqual([reply.status, reply.body]);
  return reply;
}

it("stores all else when one trait's values pass their limit, from a file, a tracker, the command and the page", async () => {
  const file = fileOf('user_id,plan,company', MILLION + 1, (id) => `${id},pro,c${id}`);
  const service = await fixture.start({ IDENTIFY_TRAITS: 'plan,company' });
  await setTraits(service, [MILLION], { company: 'old' });

  const reply = await rehearsed(service, `${file}${MILLION + 1},pro,c5000\n`, ['plan', 'company']);

  expect(reply).toMatchObject(refusal(422, '"company"', '2 rows', '"c999999"', '1,000,000 values'));
  expect(reply.body).toMatchObject({
    recorded: MILLION + 2,
    rejected: 0,
    set: 2 * MILLION + 2,
    cleared: 0,
    shortfalls: [{ trait: 'company', rows: 2 }],
  });
  expect(await service.countSegment({ trait: 'plan', in: ['pro'] })).toBe(MILLION + 2);
  expect(await service.countSegment({ trait: 'company' })).toBe(MILLION);
  expect(await traitsOf(service, MILLION)).toEqual({ plan: 'pro' });
  expect(await traitsOf(service, MILLION + 1)).toEqual({ plan: 'pro', company: 'c5000' });

  const batch = [identify(1, { plan: 'team', company: 'new' }), identify(2, { company: 'c999998' })];
  expect((await service.post('/v1/batch', { batch })).body).toMatchObject({
    recorded: 1,
    errors: [{ index: 0, message: expect.stringMatching(/"company".*1,000,000 values.*other traits/) }],
  });
  expect(await traitsOf(service, 1)).toEqual({ plan: 'team' });
  expect(await traitsOf(service, 2)).toEqual({ plan: 'pro', company: 'c999998' });

  const directory = temporaryDirectory();
  const path = join(directory, 'users.csv');
  writeFileSync(path, 'user_id,company\n3,new\n4,c7\n');
  const variables = { REDIS_URL: fixture.redis.url };
  expect(await runCommand(['import-traits', path, '--columns', 'company'], variables)).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('1 set, 0 cleared'),
    stderr: expect.stringMatching(/"company" is left empty in 1 row.*1,000,000 values/),
  });

  const page = await open(addressOf(service, { view: 'data' }), { expectedFailure: /status of 422/ });
  await control(page, 'Contents').selectOption('traits');
  await control(page, 'File').setInputFiles(path);
  await page.getByLabel('Trait columns, with commas').fill('company');
  await page.keyboard.press('Enter');
  expect(await alertOf(page)).toContain('"company" is left empty in 1 row');
  rmSync(directory, { recursive: true });
});

it('shares out the last room of all traits, also among requests that race for it', async () => {
  const nearlyAll = fileOf('user_id,a,b', MILLION - 10, (id) => `${id},${id},${id}`);
  const service = await fixture.start({ IDENTIFY_TRAITS: 'plan,a' });
  expect((await uploadTraits(service, nearlyAll, { columns: ['a', 'b'] })).status).toBe(200);
  await setTraits(service, [0], { plan: 'pro' });

  const batches = range(12).map((id) => [identify(id, { plan: 'pro', a: `new ${id}` })]);
  const replies = await Promise.all(batches.map((batch) => service.post('/v1/batch', { batch })));

  expect(replies.map(({ status, body }) => `${status}: ${body.rejected}`).sort()).toEqual([
    ...Array(10).fill('200: 0'),
    ...Array(2).fill('200: 1'),
  ]);
  expect(await service.countSegment({ trait: 'plan' })).toBe(12);

  const file = fileOf('user_id,city,plan', 20, (id) => `${id},c${id},p${id % 2}`);
  const reply = await rehearsed(service, file, ['city', 'plan']);

  expect(reply).toMatchObject(refusal(422, '"city"', '13 rows', '2,000,000 values in all traits'));
  expect(await service.listSegment({ trait: 'city' })).toEqual(range(7));
  expect(await service.listSegment({ trait: 'plan', in: ['p0', 'p1'] })).toEqual(range(20));
});
