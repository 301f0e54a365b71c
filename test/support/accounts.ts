import { bodyOf } from './api';
import { uploadTraits } from './traits';

/** Sets one trait from pairs of a user and a value, in their order. */
export async function assign(api, trait, pairs) {
  const rows = pairs.map(([user_id, value]) => JSON.stringify({ user_id, [trait]: value }));
  bodyOf(await uploadTraits(api, rows.join('\n'), { columns: trait }, 'application/x-ndjson'));
}

/** Each page's reply. */
export async function pagesOf(ask) {
  const pages = [bodyOf(await ask(undefined))];
  while (pages.at(-1).nextCursor) pages.push(bodyOf(await ask(pages.at(-1).nextCursor)));
  return pages;
}
