import { linesOf, recordsOf, upload } from '../support/import';
import { useRedis } from '../support/service';

const fixture = useRedis();

const send = (service, rows, query?) => upload(service, linesOf(rows), query, 'application/x-ndjson');

// 17 May 2020, 10:00 UTC.
const SECONDS = 1_589_709_600;
const ISO = '2020-05-17T10:00:00.000Z';

const mixpanel = (event, distinct_id) => ({
  event,
  properties: { time: SECONDS, distinct_id, $insert_id: 'k1', mp_processing_time_ms: 1_589_900_000_000 },
});
const amplitude = (event_type, user_id, event_time = '2020-05-17 10:00:00.123000') => ({
  amplitude_id: 88_000_000_001,
  client_event_time: '2020-05-16 09:00:00.000000',
  server_upload_time: '2020-05-18 11:00:00.000000',
  device_id: 'phone',
  event_properties: {},
  event_time,
  event_type,
  user_id,
});
const segment = (type, userId, event?) => ({
  type,
  userId,
  event,
  anonymousId: 'phone',
  messageId: 'm1',
  timestamp: ISO,
  receivedAt: '2020-05-18T10:00:00.000Z',
});
const posthog = (event, distinct_id) => ({
  uuid: 'e1',
  event,
  distinct_id,
  person_id: 'p1',
  properties: { distinct_id: 'other', time: 1 },
  timestamp: '2020-05-17 10:00:00.123000+00:00',
  created_at: '2020-05-18 10:00:00.123000+00:00',
});
const ga4 = (event_name, user_id?) => ({
  event_date: '20200516',
  event_timestamp: `${SECONDS}000000`,
  event_name,
  event_params: [{ key: 'page_title', value: { string_value: 'Home' } }],
  user_id,
  user_pseudo_id: '1234567.1589700000',
});

describe('with no parameter, the export of', () => {
  it.each([
    ['Mixpanel', mixpanel, '$identify'],
    ['Amplitude', amplitude, '$identify'],
    ['PostHog', posthog, '$set'],
    ['GA4', ga4, undefined],
  ])('%s', async (source, rowOf, idleEvent) => {
    const service = await fixture.start({ USER_IDS: 'string' });
    const idle = idleEvent ? [rowOf(idleEvent, 'cy')] : [];

    const { status, body } = await send(service, [rowOf('Signed Up', 'ann'), ...idle, rowOf('$open', 'bo')]);

    expect([status, body.warnings]).toEqual([200, undefined]);
    expect(body).toMatchObject({ source, rows: 2 + idle.length, recorded: 2, skipped: idle.length });
    expect(await recordsOf(service)).toEqual({ 'Signed Up 2020-05-17': ['ann'], '$open 2020-05-17': ['bo'] });
  });

  it('Segment, whose first rows have neither a user nor an event', async () => {
    const service = await fixture.start();
    const rows = [
      ...Array(60).fill(segment('page')),
      ...['identify', 'group', 'alias'].map((type) => segment(type, '9')),
      segment('track', '1', 'Signed Up'),
      segment('page', '2'),
      segment('screen', '3'),
    ];

    const { body } = await send(service, rows);

    expect(body).toMatchObject({ source: 'Segment', recorded: 3, skipped: 63, rejected: 0 });
    expect(body.warnings).toEqual([expect.stringMatching(/60 rows without userId.*userColumn=anonymousId/)]);
    expect(await recordsOf(service)).toEqual({ 'Signed Up 2020-05-17': [1], 'view 2020-05-17': [2, 3] });
  });

  it('Segment, with a row of a type that it does not define', async () => {
    const service = await fixture.start();

    const { body } = await send(service, [
      segment('track', '1', 'open'),
      segment('identify', '2'),
      segment('Track', '3', 'open'),
    ]);

    expect(body).toMatchObject({ source: 'Segment', skipped: 1 });
    expect(await recordsOf(service)).toEqual({ 'open 2020-05-17': [1, 3] });
  });

  it.each([
    ['Segment', 'type,userId,event,timestamp\ntrack,1,open,2020-05-17\nidentify,2,,2020-05-17\n'],
    [
      'GA4',
      `event_date,event_timestamp,event_name,user_id\n20200516,${SECONDS}000000,open,1\n20200516,1,open,\n`,
    ],
  ])('%s, as CSV', async (source, file) => {
    const service = await fixture.start();

    expect((await upload(service, file)).body).toMatchObject({ source, recorded: 1, skipped: 1 });
    expect(await recordsOf(service)).toEqual({ 'open 2020-05-17': [1] });
  });
});

describe("GA4's rows without a user", () => {
  const MIXED = [ga4('open'), ga4('open', '7')];

  it('count by their device', async () => {
    const service = await fixture.start({ USER_IDS: 'string' });

    const { body } = await send(service, [ga4('open')]);

    expect([body.columns.user, body.warnings]).toEqual(['user_pseudo_id', undefined]);
    expect(await recordsOf(service)).toEqual({ 'open 2020-05-17': ['1234567.1589700000'] });
  });

  it('bring a warning beside rows that have one', async () => {
    const { body } = await send(await fixture.start({ USER_IDS: 'string' }), MIXED);

    expect(body).toMatchObject({ recorded: 2, warnings: [expect.stringContaining('userColumn=user_id')] });
  });

  it.each([
    [{}, {}],
    [{ USER_IDS: 'string' }, { userColumn: 'user_id' }],
    [{ USER_IDS: 'string' }, { timeColumn: 'event_timestamp' }],
  ])('are skipped with %j and %j', async (variables, query) => {
    const { body } = await send(await fixture.start(variables), MIXED, query);

    expect(body).toMatchObject({ recorded: 1, skipped: 1 });
  });
});

it("warns that Amplitude's times are UTC, where they are read in another zone", async () => {
  const service = await fixture.start({ TIME_ZONE: 'Asia/Tokyo' });
  const rows = [amplitude('open', '1', '2020-05-17 20:00:00.000000')];

  const [unzoned, zoned] = [await send(service, rows), await send(service, rows, { timeZone: 'UTC' })];

  expect(unzoned.body).toMatchObject({
    firstDay: '2020-05-17',
    warnings: [expect.stringContaining('timeZone=UTC')],
  });
  expect([zoned.body.firstDay, zoned.body.warnings]).toEqual(['2020-05-18', undefined]);
});

it("prefers the usual names to a known export's", async () => {
  const service = await fixture.start();

  await send(service, [{ ...mixpanel('open', '1'), user_id: 2, date: '2020-05-10' }]);

  expect(await recordsOf(service)).toEqual({ 'open 2020-05-10': [2] });
});

describe('a column that looks like an event', () => {
  const ROWS = ['LOGIN', 'LOGIN_ERROR', 'group'].map((type, userId) => ({ userId, time: ISO, type }));

  it('is ignored, with a warning', async () => {
    const service = await fixture.start();

    const { body } = await send(service, ROWS);

    expect(body).toMatchObject({ source: null, warnings: [expect.stringContaining('eventColumn=type')] });
    expect(await recordsOf(service)).toEqual({ 'view 2020-05-17': [0, 1, 2] });
  });

  it.each(['type', ''])('brings no warning with eventColumn=%s', async (eventColumn) => {
    const { status, body } = await send(await fixture.start(), ROWS, { eventColumn });

    expect([status, body.warnings]).toEqual([200, undefined]);
  });
});

it.each([
  [['Signed Up', 'signed_up'], 1],
  [['caf\u00e9', 'cafe\u0301'], 1],
  [['👍', '👎', 'open'], 0],
])('keeps the events %j apart, with %i warning', async (events, count) => {
  const { body } = await send(
    await fixture.start(),
    events.map((event) => ({ user_id: 1, time: ISO, event })),
  );

  expect(body.events).toEqual(events.toSorted());
  expect(body.warnings ?? []).toEqual(Array(count).fill(expect.stringContaining('count separately')));
});

it("rejects only the row or message whose event would get one of Rollcall's own keys", async () => {
  const service = await fixture.start({ DAY_KEY: '{event}:{YYYY}{MM}{DD}' });
  const batch = [segment('track', '1', 'rollcall'), segment('track', '2', 'open')];

  const replies = [
    await send(service, batch),
    await service.send('POST', '/v1/batch', { body: JSON.stringify({ batch }) }),
  ];

  for (const { body } of replies) expect(body).toMatchObject({ recorded: 1, rejected: 1 });
  expect(await recordsOf(service)).toEqual({ 'open 2020-05-17': [2] });
});

it('says why a line is not JSON, also when no line is', async () => {
  const service = await fixture.start();
  const [good, bad] = ['1', 'NaN'].map((price) => `{"user_id":1,"time":"${ISO}","price":${price}}\n`);

  for (const file of [good + bad, bad + bad]) {
    const { body } = await upload(service, file, {}, 'application/x-ndjson');
    expect(body.message).toMatch(/Line \d: .*NaN/);
  }
});
