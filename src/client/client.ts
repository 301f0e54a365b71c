import createTransport from 'openapi-fetch';
import { ApiError } from './api.error';
import { ROUTES } from './generated/routes';
import type { CallOptions, Client } from './types';

export interface ClientOptions {
  /** Where the service is, such as `http://127.0.0.1:3000`. */
  baseUrl: string;
  /** An access key, or a function that gives the current one. */
  key?: string | (() => string | undefined);
  /** Used in place of the global `fetch`. */
  fetch?: (request: Request) => Promise<Response>;
}

interface Route {
  method: string;
  path: string;
  sends: 'nothing' | 'json' | 'file';
  receives: 'nothing' | 'json' | 'file';
}

type Fields = Record<string, unknown>;

/** `Client` carries each operation's types, so the one function behind them all needs none. */
type Send = (
  method: string,
  path: string,
  init: object,
) => Promise<{ data?: unknown; error?: unknown; response: Response }>;

export function createClient({ baseUrl, key, fetch }: ClientOptions): Client {
  const send = createTransport({ baseUrl, fetch }).request as Send;

  async function call(route: Route, input: Fields = {}, { signal }: CallOptions = {}): Promise<unknown> {
    const currentKey = typeof key === 'function' ? key() : key;
    const { contentType, ...request } = requestOf(route, input);
    const { data, error, response } = await send(route.method, route.path, {
      ...request,
      headers: {
        'Content-Type': contentType,
        Authorization: currentKey ? `Bearer ${currentKey}` : undefined,
      },
      parseAs: route.receives === 'file' ? 'stream' : 'json',
      signal,
    });
    if (!response.ok) throw new ApiError(response, error);
    return route.receives === 'file' ? response : data;
  }

  const methods = Object.entries(ROUTES).map(([id, route]) => [id, call.bind(null, route)]);
  return Object.fromEntries(methods) as Client;
}

/** Sends on every field, known or not, so that the service refuses a misspelt one. */
function requestOf(route: Route, input: Fields): Fields {
  const path: Fields = {};
  const fields: Fields = {};
  for (const [name, value] of Object.entries(input)) {
    (route.path.includes(`{${name}}`) ? path : fields)[name] = value;
  }
  for (const [, name = ''] of route.path.matchAll(/\{(\w+)\}/g)) checkPathParameter(name, path[name]);
  switch (route.sends) {
    case 'nothing':
      return { params: { path, query: fields } };
    case 'json':
      return { params: { path }, body: fields };
    case 'file': {
      const { file, contentType, ...query } = fields;
      return { params: { path, query }, body: file, bodySerializer: () => file, contentType, duplex: 'half' };
    }
  }
}

/** A URL drops an empty or dotted step of its path, and the request would reach another route. */
function checkPathParameter(name: string, value: unknown): void {
  if (typeof value === 'number' || (typeof value === 'string' && !/^\.{0,2}$/.test(value))) return;
  throw new RangeError(`${name} is required, and cannot be "", "." or ".."`);
}
