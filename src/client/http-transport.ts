import createFetcher from 'openapi-fetch';
import { ApiError } from './api-error';
import type { Call } from './call';
import { unlessAborted } from './deadline';

export interface HttpOptions {
  /** Where the service is, such as `http://127.0.0.1:3000`. */
  baseUrl: string;
  /** An access key, or a function that gives the current one. */
  key?: string | (() => string | undefined);
  /** Used in place of the global `fetch`. */
  fetch?: (request: Request) => Promise<Response>;
}

/** `Client` carries each operation's types, so the one function behind them all needs none. */
type Send = (method: string, path: string, init: object) => Promise<{ error?: unknown; response: Response }>;

/** Carries calls to a running service. */
export function httpTransport({ baseUrl, key, fetch }: HttpOptions) {
  const send = createFetcher({ baseUrl, fetch }).request as Send;

  return async ({ route, path, query, json, upload }: Call, signal: AbortSignal): Promise<unknown> => {
    // If the function is async after all, its failure must be the call's, or it would end the process.
    const currentKey = typeof key === 'function' ? await unlessAborted(Promise.resolve(key()), signal) : key;
    const { error, response } = await send(route.method, route.path, {
      params: { path, query },
      ...(upload ? { body: upload.file, bodySerializer: () => upload.file, duplex: 'half' } : { body: json }),
      headers: {
        'Content-Type': upload?.contentType,
        'Content-Encoding': upload?.contentEncoding,
        Authorization: currentKey ? `Bearer ${currentKey}` : undefined,
      },
      parseAs: 'stream',
      signal,
    });
    if (!response.ok) throw new ApiError(response, error);
    if (route.receives === 'nothing') return undefined;
    // A report is JSON unless it was asked for as CSV.
    const isFile = route.receives === 'file' || response.headers.get('Content-Type')?.startsWith('text/csv');
    return isFile ? response : response.json();
  };
}
