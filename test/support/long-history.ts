import { bodyOf } from './api';
import { upload } from './import';
import { daysBetween } from './model';

/** User 1 comes every day for half a year, which is long enough for six summaries of the history. */
export async function recordLongHistory(service) {
  const rows = daysBetween('2019-11-01', '2020-05-19').map((day) => `1,${day}\n`);
  bodyOf(await upload(service, `user_id,date\n${rows.join('')}`));
  await service.record([2], '2019-12-01');
  await service.record([2, 3], '2020-05-19');
  await service.tick();
  return service;
}
