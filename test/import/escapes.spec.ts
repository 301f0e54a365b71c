import { upload } from '../support/import';
import { useRedis } from '../support/service';
import { holdersOf, setTraits, uploadTraits } from '../support/traits';

const fixture = useRedis();

const IDS = ['+49', '=1+1', '-7', '@me', '\t=x', '＝1', "'tis"];
const BETA = { trait: 'beta', value: 'yes' };

let service;
beforeEach(async () => {
  service = await fixture.startShared({ USER_IDS: 'string' });
});

const exported = async () => (await service.post('/v1/segments/export', { segment: { match: 'ever' } })).body;
const warning = (words) => [expect.stringContaining(words)];

it('reads an exported list as the same users, in both imports', async () => {
  await service.record(IDS);
  const list = await exported();

  const traits = await uploadTraits(service, list, BETA);
  const visits = await upload(service, list.replaceAll('\n', ',2020-05-01\n').replace('2020-05-01', 'date'));

  expect(await holdersOf(service, 'beta')).toEqual({ yes: IDS });
  expect(await service.list({ to: '2020-05-01' })).toEqual(IDS);
  for (const { body } of [traits, visits])
    expect(body.warnings).toEqual(warning(`"'+49" was read as the stored "+49"`));
});

it.each([
  ['only that id is stored', ["'+49"], undefined],
  ['both are stored', ["'+49", '+49'], warning('read with its apostrophe')],
  ['neither is stored', ['ann'], warning('read with its apostrophe')],
])('keeps the apostrophe if %s', async (_, stored, warnings) => {
  await service.record(stored);

  const rehearsal = await uploadTraits(service, "user_id\n'+49\n", { ...BETA, dryRun: true });
  const { body } = await uploadTraits(service, "user_id\n'+49\n", BETA);

  expect([body.warnings, rehearsal.body]).toEqual([warnings, body]);
  expect(await holdersOf(service, 'beta')).toEqual({ yes: ["'+49"] });
});

it('keeps the apostrophe in JSON', async () => {
  await service.record(['+50']);

  await uploadTraits(service, `{"user_id":"'+50"}`, BETA, 'application/x-ndjson');

  expect(await holdersOf(service, 'beta')).toEqual({ yes: ["'+50"] });
});

it.each([0, 110_000])('keeps apostrophes only below a bare formula, with %i rows between', async (rows) => {
  await service.record(['+49', '+50', 'ann']);
  const file = ["user_id\n'+49\n", '+1\n', "'+1\n'+50\n"].join('ann\n'.repeat(rows));

  const { body } = await uploadTraits(service, `${file}ann\n`, BETA);

  expect(await holdersOf(service, 'beta')).toEqual({ yes: ['+49', 'ann', '+1', "'+1", "'+50"] });
  expect(body.warnings).toEqual([...warning(`"'+49" was read as`), ...warning(`"'+1" was read with its`)]);
});

it("reads a report's escaped value as the stored one", async () => {
  await service.record(['ann']);
  await setTraits(service, ['ann'], { balance: -5 });
  const report = await service.report('active', { from: 'today', by: 'balance', format: 'csv' });
  const [cell] = report.match(/[^,\n]*-5/);

  const { body } = await uploadTraits(service, `user_id,balance\nbo,${cell}\n`, { columns: 'balance' });

  expect(body.warnings).toEqual(warning(`balance value "'-5" was read as the stored "-5"`));
  expect(await holdersOf(service, 'balance')).toEqual({ '-5': ['ann', 'bo'] });
});
