import { LIMITS } from '../controls/objections';
import type { Service } from '../service/service-context';
import { earliestOf, latestOf } from '../text/days';
import { ANY_EVENT } from '../text/wording';

/** The first day of an event that can still be asked about. */
export function firstDayOf(event: string, { events, firstKeptDay }: Service): string | undefined {
  const days = events.filter(({ name }) => event === name || event === ANY_EVENT).map((one) => one.firstDay);
  return days.length > 0 ? latestOf(earliestOf(...days), firstKeptDay ?? LIMITS.firstDay) : undefined;
}
