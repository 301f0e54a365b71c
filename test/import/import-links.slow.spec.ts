import { refusal } from '../support/api';
import { upload } from '../support/import';
import { useRedis } from '../support/service';

const fixture = useRedis();

it('refuses a file that links more than a million visitors, and merges none', async () => {
  const links = Array.from({ length: 1_000_001 }, (_, index) => `alias,guest${index},mara,\n`);
  const file = `type,previousId,userId,timestamp\n${links.join('')}`;
  const service = await fixture.start({ USER_IDS: 'string', MERGE_VISITORS: 'true' });
  await service.record(['guest0']);

  const reply = await upload(service, file);

  expect(reply).toMatchObject(refusal(413, '1,000,000 visitors', 'split it by time'));
  expect(await service.list()).toEqual(['guest0']);
});
