import { ApiError, createClient } from '../../../client';
import { Store } from './store';

const KEY_ITEM = 'rollcall.key';

/** Where the page came from, so that it works under a proxy's path too. */
export const BASE_URL = new URL('.', location.href).href;

/** The key lasts as long as the tab, and is never in the address. */
export const storedKey = (): string | undefined => sessionStorage.getItem(KEY_ITEM) ?? undefined;

export const api = createClient({ baseUrl: BASE_URL, key: storedKey });

/** Why the service wants another key, while it does. */
export const keyRefusal = new Store<ApiError | undefined>(undefined);

/** Every question on the page is asked again when this changes. */
export const revision = new Store(0);

export function refresh(): void {
  revision.set(revision.value + 1);
}

export function changeKey(key: string | undefined): void {
  if (key === undefined) sessionStorage.removeItem(KEY_ITEM);
  else sessionStorage.setItem(KEY_ITEM, key);
  keyRefusal.set(undefined);
  refresh();
}

/** Puts a failure into words. One that a key would mend also brings up the key prompt. */
export function explain(error: unknown): string {
  if (error instanceof ApiError && (error.status === 401 || (error.status === 403 && storedKey()))) {
    keyRefusal.set(error);
  }
  const message = error instanceof Error ? error.message : String(error);
  return error instanceof TypeError ? `The service could not be reached (${message}).` : message;
}
