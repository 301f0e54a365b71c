import { compareWithModel, POPULATIONS } from '../support/model-comparison';
import { useRedis } from '../support/service';

const fixture = useRedis();
const seed = Number(process.env.SEED ?? 1);

describe('every answer equals a model on plain Sets, amid late writes and deletions', () => {
  it.each([
    ['flat', { LAYOUT: 'flat' }, POPULATIONS.flat],
    [
      'flat, from ID_BASE',
      { ID_BASE: '10001', KEY_PREFIX: 'shop:' },
      POPULATIONS.flat.map((id) => id + 10_001),
    ],
    ['sharded', { LAYOUT: 'sharded' }, POPULATIONS.sharded],
    ['flat, with string ids', { USER_IDS: 'string' }, POPULATIONS.string],
    ['sharded, with string ids', { LAYOUT: 'sharded', USER_IDS: 'string' }, POPULATIONS.string],
  ])('%s', async (_, settings, users) => {
    await compareWithModel(await fixture.start(settings), users, { seed });

    expect(await fixture.redis.client.keys('*scratch*')).toEqual([]);
  });
});
