import { recordsOf, upload } from '../support/import';
import { useRedis } from '../support/service';

const fixture = useRedis();

describe('times, with TIME_ZONE=America/Chicago', () => {
  let service;
  const read = async (time, query?) =>
    (await upload(service, `user_id,at\n1,"${time}"\n`, { ...query, dryRun: true })).body;

  beforeAll(async () => {
    service = await fixture.startShared({ TIME_ZONE: 'America/Chicago' });
  });

  it.each([
    ['2020-5-17'],
    ['-3d'],
    ['2020/05/17'],
    ['20200517'],
    ['17.05.2020'],
    ['17 May 2020'],
    ['17-MAY-20'],
    ['Sunday, May 17, 2020'],
    ['May 17, 2020 12:30 AM'],
    ['2020-05-17T23:59:59.999999'],
    ['2020-05-17 10:00:00+02'],
    ['2020-05-18T04:59:59Z'],
    ['2020-05-18 02:00:00.123 UTC'],
    ['2020-05-16 23:00:00.000 -0700'],
    ['Mon, 18 May 2020 02:00:00 GMT'],
    ['20200517235959'],
    ['1589777999'],
    ['1589777999999'],
    ['1589691600.5'],
    ['1.589777999000000000e+09'],
    ['1.5897096E9'],
    ['17/05/2020', { dateOrder: 'dmy' }],
    ['5/17/20 11:59 PM', { dateOrder: 'mdy' }],
    ['2020-05-18 13:59', { timeZone: 'Asia/Tokyo' }],
    ['2020-05-17', { timeZone: 'Asia/Tokyo' }],
    ['2020-05-17T05:00Z', { timeZone: 'Asia/Tokyo' }],
  ])('reads %s as 17 May', async (...row) => {
    expect(await read(...row)).toMatchObject({ firstDay: '2020-05-17', errors: [] });
  });

  it.each([
    ['05/06/2019', 'dateOrder'],
    ['13/06/2019', 'dateOrder'],
    ['13/06/2019', 'dateOrder=mdy', { dateOrder: 'mdy' }],
    ['43968', 'format the column as dates'],
    ['1.59E+09', 'rounded'],
    ['2020-05-17 10:00 CST', 'timeZone'],
    ['2020-02-30', 'must be a day'],
    ['2020-05-17 25:00', 'must be a day'],
    ['2020-W20-7', 'must be a day'],
    ['202005172330', 'read as a Unix time'],
    ['1989-12-31', 'between 1990'],
    ['2020-05-22', 'end of tomorrow'],
    ['2019-11-03 01:30', 'either of two days', { timeZone: 'America/New_York' }, 'America/Denver'],
  ])('rejects %s, and says "%s"', async (time, words, ...[query, TIME_ZONE]) => {
    const api = TIME_ZONE ? await fixture.start({ TIME_ZONE }) : service;

    const { body } = await upload(api, `user_id,at\n1,${time}\n`, query);

    expect(body.errors).toEqual([{ line: 2, message: expect.stringContaining(words) }]);
  });

  it('follows a change of the clocks to the minute', async () => {
    const api = await fixture.start({ TIME_ZONE: 'America/Santiago' });

    await upload(api, 'user_id,at\n1,2020-04-05T02:59Z\n2,2020-04-05T03:00Z\n3,2020-04-05T04:00Z\n');

    expect(await recordsOf(api)).toEqual({ 'view 2020-04-04': [1, 2], 'view 2020-04-05': [3] });
  });
});

describe('ids', () => {
  const fileOf = (cells) => `user_id;date\n${cells.map((cell) => `${cell};today\n`).join('')}`;

  it('reads whole numbers as programs spell them', async () => {
    const service = await fixture.start();

    await upload(service, fileOf(['0', '00042', '7.0', '8,00', '" 9 "', '1e+05', '1.23E+02', '1.023E7']));

    expect(await service.list()).toEqual([0, 7, 8, 9, 42, 123, 100_000, 10_230_000]);
  });

  it('rejects numbers that are rounded, ambiguous or out of range', async () => {
    const service = await fixture.start();
    const cells = ['1.02E+16', '1.2E+05', '1.000', '1,234', '1.5', '-1', 'NULL', '740000000'];

    const { body } = await upload(service, fileOf(cells));

    expect(body).toMatchObject({ recorded: 0, rejected: cells.length });
    expect(body.errors[0].message).toContain('rounded');
    expect(body.errors.at(-1).message).toContain('LAYOUT');
  });

  it('keeps string ids to the letter, and trims only unquoted ones', async () => {
    const service = await fixture.start({ USER_IDS: 'string' });

    await upload(
      service,
      fileOf([' a ', '" a "', '007', '7.0', '"x;""y"""', 'Ünï😀', '10200000000000001', '1e55']),
    );

    expect(await service.list()).toEqual([
      'a',
      ' a ',
      '007',
      '7.0',
      'x;"y"',
      'Ünï😀',
      '10200000000000001',
      '1e55',
    ]);
  });

  it('rejects string ids that would make one user of several', async () => {
    const service = await fixture.start({ USER_IDS: 'string' });
    const file = Buffer.from(fileOf(['1.02E+16', '\\N', 'Zoë']), 'latin1');

    const { body } = await upload(service, file);

    expect(body.errors.map(({ message }) => /rounded|no value|encoding/.exec(message)?.[0])).toEqual([
      'rounded',
      'no value',
      'encoding',
    ]);
    await upload(service, file, { encoding: 'windows-1252' });
    expect(await service.list()).toEqual(['Zoë']);
  });
});

it('records events whose names are any text', async () => {
  const service = await fixture.start();
  const events = ['$pageview', 'Signed Up', 'login', '登录'];

  await upload(service, `user_id,date,event\n${events.map((event) => `1,2020-05-17,${event}\n`).join('')}`);

  expect(await recordsOf(service)).toEqual(
    Object.fromEntries(events.map((event) => [`${event} 2020-05-17`, [1]])),
  );
});

it("rejects an event's name that was not decoded", async () => {
  const { body } = await upload(
    await fixture.start(),
    Buffer.from('user_id,date,event\n1,today,café\n', 'latin1'),
  );

  expect(body.errors).toEqual([{ line: 2, message: expect.stringContaining('set encoding') }]);
});

it('takes what programs write for an empty cell as no event', async () => {
  const service = await fixture.start();
  const rows = ['NULL', 'NA', '\\N', ''].map((event, id) => `${id},2020-05-17,${event}\n`);

  await upload(service, `user_id,date,event\n${rows.join('')}`, { event: 'open' });

  expect(await recordsOf(service)).toEqual({ 'open 2020-05-17': [0, 1, 2, 3] });
});
