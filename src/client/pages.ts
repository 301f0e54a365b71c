import type { CallOptions, Schemas } from './types';

/** Every page of a list, each fetched when the loop reaches it: `pages(client.listActive, { from: '-6d' })`. */
export async function* pages<
  Query extends { cursor?: string } | undefined,
  Page extends { nextCursor: string | null } = Schemas['Page'],
>(
  list: (query: Query, options?: CallOptions) => Promise<Page>,
  query: NoInfer<NonNullable<Query>>,
  options?: CallOptions,
): AsyncGenerator<Page, void> {
  let page = await list(query, options);
  yield page;
  while (page.nextCursor !== null) {
    page = await list({ ...query, cursor: page.nextCursor }, options);
    yield page;
  }
}
