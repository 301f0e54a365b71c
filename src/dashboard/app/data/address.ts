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

const read = (): Address =>
  Object.fromEntries([...new URLSearchParams(location.search)].filter(([, value]) => value !== ''));

const address = new Store(read());
addEventListener('popstate', () => address.set(read()));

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
  history.pushState(null, '', href);
  address.set(read());
  if ('view' in changes) scrollTo(0, 0);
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
