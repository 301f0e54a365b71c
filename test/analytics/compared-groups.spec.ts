import { bodyOf, refusal } from '../support/api';
import { useRedis } from '../support/service';
import { assign } from '../support/traits';

const fixture = useRedis();

const [MARCH, APRIL, MAY] = ['2020-03', '2020-04', '2020-05'].map((month) => ({ from: month, to: month }));
// In another shard than the rest of its workspace.
const FAR = 2_000_002;

describe.each(['flat', 'sharded'])('groups beside other segments, in a %s store', (LAYOUT) => {
  let service;
  beforeAll(async () => {
    service = await fixture.startShared({ LAYOUT });
    await service.record([1, 6], '2020-03-10');
    await service.record([1, 3, 4, 5, 9], '2020-04-10');
    await service.record([1, FAR, 7, 8, 9], '2020-05-10');
    const members = {
      acme: [1, FAR],
      zeta: [3, 4],
      '=bolt': [5],
      Maker: [6],
      new: [7],
      dime: [8],
      idle: [10],
    };
    const pairs = Object.entries(members).flatMap(([name, ids]) => ids.map((id) => [id, name]));
    await assign(service, 'workspace', pairs);
  });
  const post = (json) =>
    service.post('/v1/segments/groups', { segment: MAY, by: 'workspace', compare: [APRIL, MARCH], ...json });
  const ask = async (json) => bodyOf(await post(json));

  const GROUPS = [
    { value: 'acme', count: 2, compared: [1, 1] },
    { value: 'dime', count: 1, compared: [0, 0] },
    { value: 'new', count: 1, compared: [0, 0] },
    { value: '=bolt', count: 0, compared: [1, 0] },
    { value: 'Maker', count: 0, compared: [0, 1] },
    { value: 'zeta', count: 0, compared: [2, 0] },
  ];
  const TOTALS = { total: 3, comparedTotals: [3, 2], none: 1, nextCursor: null };

  it('lists last the accounts that have users only in the others, page after page', async () => {
    expect(await ask({})).toEqual({ groups: GROUPS, ...TOTALS });

    const groups = [];
    for (let cursor; cursor !== null;) {
      const page = await ask({ limit: 1, cursor });
      groups.push(...page.groups);
      cursor = page.nextCursor;
    }
    expect(groups).toEqual(GROUPS);
  });

  it('searches all of them in any letter case, and keeps the totals', async () => {
    expect(await ask({ search: 'm' })).toEqual({ groups: [GROUPS[0], GROUPS[1], GROUPS[4]], ...TOTALS });
    expect((await ask({ search: 'ME', compare: undefined })).groups).toEqual([
      { value: 'acme', count: 2 },
      { value: 'dime', count: 1 },
    ]);
  });

  it('gives them as a file', async () => {
    expect(await ask({ format: 'csv' })).toBe(
      "value,count,compared1,compared2\nacme,2,1,1\ndime,1,0,0\nnew,1,0,0\n'=bolt,0,1,0\nMaker,0,0,1\nzeta,0,2,0\n",
    );
    expect(await ask({ format: 'csv', search: 'zet', compare: [APRIL] })).toBe(
      'value,count,compared1\nzeta,0,2\n',
    );
  });

  it('names what is wrong with another segment, or with a cursor', async () => {
    const { nextCursor: cursor } = await ask({ limit: 1 });
    for (const [json, words] of [
      [{ compare: [APRIL, { from: 'soon' }] }, 'compare[1].from'],
      [{ compare: Array(4).fill(APRIL) }, 'compare must be a list of 1 to 3 segments'],
      [{ compare: APRIL }, 'compare must be a list'],
      [{ cursor, search: 'a' }, 'cursor belongs to another question'],
      [{ cursor, compare: [APRIL] }, 'cursor belongs to another question'],
    ]) {
      expect(await post(json)).toMatchObject(refusal(400, words));
    }
    expect((await ask({ compare: [{ ...APRIL, event: 'vew' }] })).warnings).toEqual([
      expect.stringContaining('did you mean "view"'),
    ]);
  });
});
