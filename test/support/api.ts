/** Calls a running service over HTTP. Each call gives `{ status, body, headers }`. */
export class Api {
  constructor(
    readonly url,
    private readonly key?,
  ) {}

  withKey(key) {
    return new Api(this.url, key);
  }

  async send(method, path, { json, query, body = JSON.stringify(json), headers = {}, ...more } = {}) {
    const given = Object.entries(query ?? {})
      .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [name, typeof value === 'object' ? JSON.stringify(value) : value]);
    const response = await fetch(this.url + path + (query ? `?${new URLSearchParams(given)}` : ''), {
      method,
      body,
      headers: {
        ...(json !== undefined && { 'content-type': 'application/json' }),
        ...(this.key && { authorization: `Bearer ${this.key}` }),
        ...headers,
      },
      ...more,
    });
    const isJson = response.headers.get('content-type')?.startsWith('application/json');
    const { status } = response;
    return {
      status,
      headers: response.headers,
      body: isJson ? JSON.parse(await response.text()) : await response.text(),
    };
  }

  get(path, query?) {
    return this.send('GET', path, { query });
  }

  post(path, json?) {
    return this.send('POST', path, { json });
  }

  delete(path, query?) {
    return this.send('DELETE', path, { query });
  }

  /** The body of a GET that must succeed. */
  async ask(path, query?) {
    return bodyOf(await this.get(path, query));
  }

  async record(userIds, at?, event?) {
    bodyOf(await this.post('/v1/logins/batch', { userIds, at, event }));
  }

  async count(selection?) {
    return (await this.ask('/v1/active/count', selection)).count;
  }

  report(name, query?) {
    return this.ask(`/v1/reports/${name}`, query);
  }

  /** Every id of a selection, read page by page. */
  list(selection = {}, path = '/v1/active/users') {
    return allPages((cursor) => this.get(path, { ...selection, cursor }));
  }

  async countSegment(segment) {
    return bodyOf(await this.post('/v1/segments/count', { segment })).count;
  }

  listSegment(segment, limit = 10_000) {
    return allPages((cursor) => this.post('/v1/segments/users', { segment, limit, cursor }));
  }
}

export function bodyOf({ status, body }) {
  if (status >= 300) throw new Error(`${status}: ${body.message}`);
  return body;
}

export async function pagesOf(fetchPage) {
  const pages = [];
  do pages.push(bodyOf(await fetchPage(pages.at(-1)?.nextCursor)));
  while (pages.at(-1).nextCursor);
  return pages;
}

const allPages = async (fetchPage) => (await pagesOf(fetchPage)).flatMap(({ userIds }) => userIds);

/** Matches an error reply whose message holds all the given words. */
export function refusal(status, ...words) {
  const pattern = words.map((word) => `(?=.*${word.replace(/[^\w ]/g, '\\$&')})`).join('');
  const body = { statusCode: status, error: expect.any(String), message: expect.stringMatching(pattern) };
  return { status, body };
}
