import { runCommand } from '../support/command';
import { TestSentinels } from '../support/sentinel';
import { Service } from '../support/service';

let group;

beforeAll(async () => {
  group = await TestSentinels.start();
});
afterAll(() => group.stop());

describe('behind Sentinel', () => {
  it('a command ends by itself', async () => {
    expect(await runCommand(['rollup'], { ...group.settings, KEY_PREFIX: 'command:' })).toMatchObject({
      code: 0,
    });
  });

  it('a master that the Sentinels do not know stops the start', async () => {
    await expect(Service.start({ ...group.settings, REDIS_MASTER: 'other' })).rejects.toThrow(
      'No such master with that name; check REDIS_MASTER',
    );
  });
});
