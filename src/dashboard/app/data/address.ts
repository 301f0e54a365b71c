import { Store, useStore } from './store';

/** All that the page shows follows from its address. docs/dashboard.md explains each parameter. */
export type Address = Partial<
  Record<
    | 'view'
    | 'event'
    | 'from'
    | 'to'
    | 'period'
    | 'window'
    | 'cohort'
    | 'mode'
    | 'returnEvent'
    | 'segment'
    | 'user'
    | 'list'
    | 'title',
    string
  >
>;

/** The state of a history entry that only opened a list over the one before. */
const OPENED_LIST = 'list';

const read = (): Address =>
  Object.fromEntries([...new URLSearchParams(location.search)].filter(([, value]) => value !== ''));

const address = new Store(read());
/** The field whose typing made the current history entry. Each keystroke must not make another. */
let typedIn: Element | undefined;

addEventListener('popstate', () => {
  typedIn = undefined;
  address.set(read());
});

export const useAddress = (): Address => useStore(address);

/** The address with some parameters changed. Another view keeps only what all views share. */
export function hrefOf(changes: Address): string {
  const { event, from, to, period } = address.value;
  const kept = 'view' in changes ? { event, from, to, period } : address.value;
  const parameters = Object.entries({ view: undefined, ...kept, ...changes }).filter(([, value]) => value);
  return `./?${new URLSearchParams(parameters as [string, string][]).toString()}`.replace(/\?$/, '');
}

export function navigate(changes: Address): void {
  const { href } = new URL(hrefOf(changes), location.href);
  if (href === location.href) return;
  const field = document.querySelector('input:is([type=date], [type=number]):focus') ?? undefined;
  const method = field && field === typedIn ? 'replaceState' : 'pushState';
  history[method](changes.list ? OPENED_LIST : null, '', href);
  typedIn = field;
  address.set(read());
  if ('view' in changes) scrollTo(0, 0);
}

/** Goes back where it can, so that Back does not open the list again. */
export function closeList(): void {
  if (history.state === OPENED_LIST) history.back();
  else navigate({ list: undefined, title: undefined });
}

/** Reads a parameter that has few values. Anything else is an error, and never silently the default. */
export function choiceOf<Choice extends string>(
  given: Address,
  name: keyof Address,
  choices: readonly Choice[],
): Choice | undefined {
  const choice = choices.find((one) => one === given[name]);
  if (choice === given[name]) return choice;
  throw new Error(`In the address, ${name} must be one of ${choices.join(', ')}`);
}
