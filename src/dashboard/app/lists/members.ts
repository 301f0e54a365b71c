import type { Address } from '../address/parameters';
import type { Reach } from '../segments/segment-reach';
import type { Service } from '../service/service-context';
import { shift } from '../text/days';

/** Opens a user on a whole year: the last one or, for a list of older days, the one that ends with them. */
export function userAddress(user: string | undefined, { today }: Service, reach?: Reach): Address {
  const userTo = reach && reach.to <= shift(today, -365) ? reach.to : 'today';
  return { view: 'user', user, userEvents: reach?.events, userFrom: undefined, userTo };
}

/** Opens the overview of one account's users. */
export function accountAddress(trait: string, value: string): Address {
  return { view: undefined, filter: { trait, in: [value] }, unit: undefined };
}
