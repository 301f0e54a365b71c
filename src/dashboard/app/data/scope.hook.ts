import { choiceOf, useAddress } from './address';
import { daysEndingOn, type Period, PERIODS, readDay, startOfLast } from './days';
import { useService } from './service.context';

export interface Scope {
  event: string;
  from?: string;
  to?: string;
  period: Period;
}

/** What the filters say. The days stay as the address spells them, and the service resolves them. */
export function useScope(defaultPeriod: Period = 'day'): Scope {
  const address = useAddress();
  const { defaultEvent, events } = useService();
  const usual = events.find(({ name }) => name === defaultEvent) ?? events[0];
  const { event = usual?.name ?? defaultEvent, from, to } = address;
  return { event, from, to, period: choiceOf(address, 'period', PERIODS) ?? defaultPeriod };
}

/** The scope of a view that must name its first day: unless the address does, the range is `days` long. */
export function useDaysScope(days: number): Scope & { from: string } {
  const [scope, { today }] = [useScope(), useService()];
  const to = scope.to && readDay(scope.to, today);
  return { ...scope, from: scope.from ?? (to ? daysEndingOn(to, days).from : startOfLast(days)) };
}
