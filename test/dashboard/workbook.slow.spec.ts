import { readSheet } from 'read-excel-file/node';
import { useBrowser } from '../support/browser';
import { addressOf, download } from '../support/dashboard';
import { useRedis } from '../support/service';

const open = useBrowser();
const fixture = useRedis();

it('downloads a workbook in which an independent reader finds each id, as text', async () => {
  const service = await fixture.start({ USER_IDS: 'string' });
  const ids = ['007', '+49', '=1+1', '1e5', ' spaced ', '<b>&"é😀', '_x0041_'];
  await service.record(ids, 'today');
  const page = await open(addressOf(service, { list: { match: 'ever' } }));

  const [header, ...rows] = await readSheet((await download(page, 'Excel')).bytes, { trim: false });

  expect(header).toEqual(['user_id']);
  expect(rows.flat().sort()).toEqual(ids.sort());
});
