import { createClient } from '../../../client';
import { Store } from '../store';

/** Swagger UI's Logout removes this too. */
const KEY_ITEM = 'rollcall.key';
/** Where Swagger UI keeps the key that was entered there. */
const SWAGGER_KEY_ITEM = 'authorized';

/** Where the page came from, so that it works under a proxy's path too. */
export const BASE_URL = new URL('.', location.href).href;

/** The key lasts as long as the tab, and is never in the address. */
export const storedKey = (): string | undefined => sessionStorage.getItem(KEY_ITEM) ?? undefined;

export const api = createClient({ baseUrl: BASE_URL, key: storedKey });

export type LockReason = 'noKey' | 'unknownKey' | 'cannotRead';

/** While this is set, the page shows the key prompt and nothing else. */
export const lock = new Store<LockReason | undefined>(undefined);

/** Every question on the page is asked again when this changes. */
export const revision = new Store(0);

/** Changes each time that the service is seen to answer. */
export const heartbeat = new Store(0);

export function refresh(): void {
  revision.set(revision.value + 1);
}

export function enterKey(key: string): void {
  sessionStorage.setItem(KEY_ITEM, key);
  lock.set(undefined);
}

/** Locks the page without asking the service, which may not answer. */
export function forgetKey(): void {
  sessionStorage.removeItem(KEY_ITEM);
  localStorage.removeItem(SWAGGER_KEY_ITEM);
  lock.set('noKey');
}

/** Back can revive a page as it was left, with old numbers, and after its key was forgotten on another. */
export function recheckOnReturn(): void {
  let hadKey = false;
  addEventListener('pagehide', () => (hadKey = storedKey() !== undefined));
  addEventListener('pageshow', ({ persisted }) => {
    if (!persisted) return;
    lock.set(hadKey && storedKey() === undefined ? 'noKey' : undefined);
    refresh();
  });
}
