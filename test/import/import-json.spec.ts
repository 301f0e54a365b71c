import { refusal } from '../support/api';
import { inPieces, linesOf, recordsOf, upload } from '../support/import';
import { useRedis } from '../support/service';

const fixture = useRedis();
let service;

// One service for all cases, on the database that is emptied after each.
beforeAll(async () => {
  service = await fixture.startShared({ REDIS_URL: fixture.redis.url });
});

const [NDJSON, JSON_TYPE] = ['application/x-ndjson', 'application/json'];
const at = '2020-05-17';
const rowsOf = (length) => Array.from({ length }, (_, userId) => ({ userId, at }));

describe('a field that a parameter names', () => {
  it('may be nested, and have dots in its name', async () => {
    const file = linesOf([{ actor: { id: 3 }, published: at, 'app.data': { 'what.kind': 'open' } }]);
    const query = { userColumn: 'actor.id', timeColumn: 'published', eventColumn: 'app.data.what.kind' };

    await upload(service, file, query, NDJSON);

    expect(await recordsOf(service)).toEqual({ 'open 2020-05-17': [3] });
  });

  it('is listed in the refusal of a file that needs it', async () => {
    const reply = await upload(service, linesOf([{ actor: { id: 3 }, at }]), {}, NDJSON);

    expect(reply).toMatchObject(refusal(400, 'userColumn', '"actor.id"'));
  });

  it.each([
    [{ eventColumn: 'event' }, { event: 'open' }],
    [{ eventColumn: 'what' }, { What: 'open' }],
    [{ eventColumn: 'data.kind' }, { data: { kind: 'open' } }],
    [{}, { event_name: 'open' }],
  ])('may first appear far down the file: %j', async (query, late) => {
    const { body } = await upload(
      service,
      linesOf([...rowsOf(60), { userId: 99, at, ...late }]),
      query,
      NDJSON,
    );

    expect(body.recorded).toBe(61);
    expect(await service.list({ event: 'open', to: at })).toEqual([99]);
  });

  it.each(['eventColumn', 'userColumn'])('must appear, or nothing is written: %s', async (parameter) => {
    const before = await fixture.redis.snapshot();
    const file = linesOf(rowsOf(parameter === 'eventColumn' ? 60_000 : 100));

    const reply = await upload(service, file, { [parameter]: 'constructor' }, NDJSON);

    expect(reply).toMatchObject(refusal(400, parameter, '"constructor"', '"userId", "at"'));
    expect(await fixture.redis.snapshot()).toEqual(before);
  });
});

describe('a JSON list', () => {
  it('may be one line that is longer than any JSON body', async () => {
    const rows = rowsOf(9_000).map((row) => ({ ...row, note: 'x'.repeat(1_000) }));

    const { body } = await upload(service, JSON.stringify(rows), {}, JSON_TYPE);

    expect([body.recorded, await service.count({ to: at })]).toEqual([9_000, 9_000]);
  });

  it.each([1, 10_000])("gives a bad item's line and number, in pieces of %i bytes", async (size) => {
    const file = JSON.stringify([{ userId: 3, at, note: 'é]}' }, { userId: 'x', at }, [4]], null, 2);

    const { body } = await upload(service, inPieces(file, size), {}, JSON_TYPE);

    expect(body.errors).toEqual([
      { line: 7, item: 2, message: expect.stringContaining('whole number') },
      { line: 11, item: 3, message: 'The item must be an object' },
    ]);
    expect(await recordsOf(service)).toEqual({ 'view 2020-05-17': [3] });
  });

  it.each([
    ['is cut short', ',\n{"userId":4,"at', 'never closed'],
    ['lacks a comma', '\n{"userId":4,"at":"today"}]', 'not JSON from here on'],
    ['has text after it', ']\n{"userId":4,"at":"today"}', 'text follows the list'],
  ])('that %s keeps the rows before, and says so', async (_, rest, words) => {
    const { status, body } = await upload(service, `[{"userId":3,"at":"${at}"}${rest}`, {}, JSON_TYPE);

    expect([status, body.errors]).toEqual([
      422,
      [{ line: 2, item: 2, message: expect.stringContaining(words) }],
    ]);
    expect(await recordsOf(service)).toEqual({ 'view 2020-05-17': [3] });
  });

  it.each([
    ['[]', {}, 'empty'],
    ['[1, 2]', {}, 'an object for each row'],
    ["[{'userId': 3}]", {}, 'not JSON, on line 1'],
    ['[{"userId":3,"at":"today"}]', { header: 'user_id,at' }, 'header is for CSV'],
  ])('%s is refused', async (file, query, words) => {
    expect(await upload(service, file, query, JSON_TYPE)).toMatchObject(refusal(400, words));
  });
});
