import { bodyOf, refusal } from '../support/api';
import { useRedis } from '../support/service';
import { range, uploadTraits } from '../support/traits';

const fixture = useRedis();

describe('two million users in 131,072 workspaces and 4,099 cities', () => {
  const [USERS, WORKSPACES, CITIES] = [2_100_000, 2 ** 17, 4_099];
  const unit = 'workspace';
  let service;
  beforeAll(async () => {
    // No two users share both a workspace and a city.
    const rows = range(USERS).map((user) => `${user},w${user % WORKSPACES},c${user % CITIES}\n`);
    const file = Buffer.from(`user_id,workspace,city\n${rows.join('')}`);
    service = await fixture.startShared();
    bodyOf(await uploadTraits(service, file, { columns: [unit, 'city'] }));
    await service.record(range(100_000));
  }, 180_000);

  it('reads 2,048 single days in workspaces, and refuses more, but for days that are only united', async () => {
    const ask = (days, match) => service.get('/v1/active/count', { from: `-${days - 1}d`, match, unit });

    expect(await ask(2_048, 'all')).toMatchObject({ status: 200, body: { count: 0 } });
    expect(await ask(2_049, 'all')).toMatchObject(
      refusal(400, '131,072 values', 'limit is 2,048', 'reads 2,049'),
    );
    expect(await ask(3_660, 'any')).toMatchObject({ status: 200, body: { count: 100_000 } });
  });

  it('ranks cities by workspaces, and refuses once they make too many pairs', async () => {
    const query = { from: 'today', unit, by: 'city', groups: 1 };
    const { breakdown } = await service.report('active', query);
    const counts = Array(CITIES).fill(0);
    for (const user of range(USERS)) if (user % WORKSPACES < 100_000) counts[user % CITIES]++;
    expect(breakdown[0].points[0].count).toBe(Math.max(...counts));

    await service.record(range(WORKSPACES - 100_000, 100_000));

    expect(await service.get('/v1/reports/active', query)).toMatchObject(
      refusal(400, '2,000,000 pairs', 'add a filter'),
    );
  });
});
