import { bodyOf, refusal } from '../support/api';
import { useRedis } from '../support/service';
import { Tap } from '../support/tap';
import { range, save } from '../support/traits';

const fixture = useRedis();

const PATH = '/v1/saved-segments/regulars';
const lastDays = (days) => ({ from: `-${days}d` });
const put = (api, days, ifVersion?) => save(api, 'regulars', { segment: lastDays(days), ifVersion });
const versionAfter = async (saving) => bodyOf(await saving).version;

it('takes back a segment that was read, with its version, which sets no condition', async () => {
  const service = await fixture.start();
  await put(service, 1);
  const { name, rollup, ...read } = await service.ask(PATH);
  await put(service, 2);

  for (const target of [name, 'copy']) {
    const saved = bodyOf(await save(service, target, { ...read, rollup: rollup !== null }));
    expect(saved.segment).toEqual(lastDays(1));
    expect(saved.version).not.toBe(read.version);
  }
});

describe('ifVersion', () => {
  it('of null saves only under a name that is free', async () => {
    const service = await fixture.start();
    const version = await versionAfter(put(service, 1, null));

    expect(await put(service, 2, null)).toMatchObject(refusal(412, 'already', '"regulars"'));

    expect(await service.ask(PATH)).toMatchObject({ version, segment: lastDays(1) });
  });

  it('saves over the version that was read, whatever befalls other segments, and only once', async () => {
    const service = await fixture.start();
    await put(service, 1);
    const [{ version }] = (await service.ask('/v1/saved-segments')).segments;
    await save(service, 'other', { segment: { saved: 'regulars' } });

    const next = await versionAfter(put(service, 2, version));

    expect(await put(service, 3, version)).toMatchObject(refusal(412, 'changed', 'read it again'));
    expect(await service.ask(PATH)).toMatchObject({ version: next, segment: lastDays(2) });
  });

  it('does not hold for a segment that was deleted, even once it is saved again as it was', async () => {
    const service = await fixture.start();
    const version = await versionAfter(put(service, 1));

    await service.delete(PATH);
    expect(await put(service, 2, version)).toMatchObject(refusal(412, 'deleted'));
    expect(await service.delete(PATH, { ifVersion: version })).toMatchObject(refusal(412, 'deleted'));

    await put(service, 1);
    expect(await put(service, 2, version)).toMatchObject(refusal(412, 'changed'));
  });

  it('deletes only the version that was read', async () => {
    const service = await fixture.start();
    const [old, latest] = [await versionAfter(put(service, 1)), await versionAfter(put(service, 2))];

    expect(await service.delete(PATH, { ifVersion: old })).toMatchObject(refusal(412, 'changed'));
    expect((await service.delete(PATH, { ifVersion: latest })).status).toBe(204);

    expect((await service.get(PATH)).status).toBe(404);
  });

  it('lets one of many who save at once win, on any replica', async () => {
    const replicas = [await fixture.start(), await fixture.start()];
    let version = null;
    for (let round = 0; round < 2; round++) {
      const replies = await Promise.all(range(6).map((days) => put(replicas[days % 2], days, version)));

      expect(replies.map(({ status }) => status).sort()).toEqual([200, 412, 412, 412, 412, 412]);
      const { body } = replies.find(({ status }) => status === 200);
      expect(await replicas[0].ask(PATH)).toMatchObject({ version: body.version, segment: body.segment });
      version = body.version;
    }
  });

  it("notices another replica's change between its check and its write", async () => {
    const tap = await Tap.before(fixture.redis);
    const [slow, quick] = [await fixture.start({ REDIS_URL: tap.url }), await fixture.start()];
    const version = await versionAfter(put(slow, 1));

    const reply = await tap.strike({
      before: /^eval.*saved-segments/i,
      work: () => put(slow, 2, version),
      fault: () => put(quick, 3),
    });

    expect(reply).toMatchObject(refusal(412, 'changed'));
    expect((await slow.ask(PATH)).segment).toEqual(lastDays(3));
  });

  it('works with what an older release stores, and only adds a field to that', async () => {
    const service = await fixture.start();
    const { client } = fixture.redis;
    const record = (days) => ({
      name: 'regulars',
      segment: lastDays(days),
      description: null,
      rollup: false,
    });
    async function versionOfOld(days) {
      await client.hset('rollcall:saved-segments', 'regulars', JSON.stringify(record(days)));
      return (await service.ask(PATH)).version;
    }
    const [first, second] = [await versionOfOld(1), await versionOfOld(2)];

    expect(await put(service, 3, first)).toMatchObject(refusal(412, 'changed'));
    const version = await versionAfter(put(service, 3, second));

    const stored = JSON.parse(await client.hget('rollcall:saved-segments', 'regulars'));
    expect(stored).toEqual({ ...record(3), version });
  });

  it('is refused if it is no version', async () => {
    const service = await fixture.start();

    for (const wrong of ['', 3, false]) {
      expect(await put(service, 1, wrong)).toMatchObject(refusal(400, 'ifVersion', 'null'));
    }
    expect(await service.delete(PATH, { ifVersion: '' })).toMatchObject(refusal(400, 'ifVersion'));
  });
});
