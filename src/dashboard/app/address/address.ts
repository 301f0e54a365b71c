import { Store, useStore } from '../store';
import { type Address, readAddress, type Reading, writeAddress } from './parameters';
import type { ViewName } from './tabs';

/** What a history entry holds beside its address. */
interface Entry {
  /** The entry before it is the same view, without the list. */
  openedList?: boolean;
  scroll?: number;
}

const NO_LIST: Address = { list: undefined, listUnit: undefined, title: undefined };

/** Another view keeps every other parameter, so each view is found again as it was left. */
const CLOSED_BY_ANOTHER_VIEW: Address = { ...NO_LIST, table: undefined };

const reading = new Store(readAddress(location.search));

/** The field whose typing made the current history entry. Each keystroke must not make another. */
let typedIn: Element | null = null;

const currentEntry = (): Entry => (history.state ?? {}) as Entry;

export const useReading = (): Reading => useStore(reading);

export const useAddress = (): Address => useReading().address;

/** The address with some parameters changed. A list that may now hold other users starts again at its top. */
export function hrefOf(changes: Address): string {
  const closed = 'view' in changes ? CLOSED_BY_ANOTHER_VIEW : {};
  return writeAddress({ ...reading.value.address, page: undefined, ...closed, ...changes });
}

/** Leads to a view, as it was left. */
export function opening(view: ViewName): Address {
  const { view: current, steps, within, attempts } = reading.value.address;
  // A funnel's address without `attempts` means the first attempt, so a new funnel has to name the page's default.
  const isNewFunnel = view === 'funnel' && current !== view && !(steps ?? within ?? attempts);
  return { view: view === 'overview' ? undefined : view, ...(isNewFunnel && { attempts: 'any' }) };
}

/** Goes to another question. Back returns to this one. */
export function navigate(changes: Address): void {
  const { href } = new URL(hrefOf(changes), location.href);
  if (href === location.href) return;
  const field = document.querySelector('input:is([type=date], [type=number], [type=search]):focus');
  if (field && field === typedIn) return amend({ page: undefined, ...changes });
  rememberScroll();
  history.pushState({ openedList: changes.list !== undefined } satisfies Entry, '', href);
  typedIn = field;
  reading.set(readAddress(location.search));
  if ('view' in changes) scrollToPlace(0);
}

/** Moves within the same question, as to a list's next page. It makes no step for Back. */
export function amend(changes: Address): void {
  history.replaceState(currentEntry(), '', writeAddress({ ...reading.value.address, ...changes }));
  reading.set(readAddress(location.search));
}

/** Goes back where it can, so that Back does not open the list again. */
export function closeList(): void {
  if (currentEntry().openedList) history.back();
  else navigate(NO_LIST);
}

function rememberScroll(): void {
  history.replaceState({ ...currentEntry(), scroll: scrollY } satisfies Entry, '');
}

/** The page is held long enough for it, since the answers that fill it may still be loading. */
function scrollToPlace(scroll: number): void {
  document.body.style.minHeight = scroll > 0 ? `${scroll + innerHeight}px` : '';
  scrollTo(0, scroll);
}

/** Follows Back and Forward, and keeps the reader's place on the page through them and through a reload. */
export function followHistory(): void {
  history.scrollRestoration = 'manual';
  scrollToPlace(currentEntry().scroll ?? 0);
  addEventListener('scrollend', rememberScroll);
  addEventListener('popstate', () => {
    typedIn = null;
    reading.set(readAddress(location.search));
    scrollToPlace(currentEntry().scroll ?? scrollY);
  });
}
