import type { JSX } from 'preact';
import { navigate } from '../data/address';
import { daysEndingOn, type Period, PERIODS, readDay, shift, startOf, startOfLast } from '../data/days';
import { capitalized } from '../data/format';
import type { Scope } from '../data/scope.hook';
import { useService } from '../data/service.context';
import { EventSelect, Toggle } from './controls';
import { lastDays, RangePicker } from './range.picker';

// What a report covers when it is given no first day.
const DEFAULT_DAYS = 30;
const DEFAULT_PERIODS = 12;

interface Props extends Omit<Scope, 'period'> {
  period?: Period;
  /** The longest range that the view can show by day. */
  mostDays?: number;
}

/** The event, the range and, where the scope has one, the period. */
export function Filters({ event, from, to, period, mostDays }: Props): JSX.Element {
  const { today } = useService();
  const isDaily = period === undefined || period === 'day';
  return (
    <div class="filters">
      <label>
        Event <EventSelect label="Event" value={event} onChange={(name) => navigate({ event: name })} />
      </label>
      <RangePicker
        range={{ from: from ?? (isDaily && !to ? startOfLast(DEFAULT_DAYS) : undefined), to }}
        presets={
          isDaily ? lastDays(mostDays) : [{ text: `Last ${DEFAULT_PERIODS} ${period}s` }, ...lastDays()]
        }
        defaultFrom={defaultFromOf(period ?? 'day', readDay(to ?? 'today', today) || today)}
        onChange={navigate}
      />
      {period && (
        <Toggle
          label="Period"
          value={period}
          options={PERIODS.map((one) => [one, capitalized(one)])}
          onChange={(one) => navigate({ period: one })}
        />
      )}
    </div>
  );
}

function defaultFromOf(period: Period, to: string): string {
  if (period === 'day') return daysEndingOn(to, DEFAULT_DAYS).from;
  let from = startOf(period, to);
  for (let count = 1; count < DEFAULT_PERIODS; count++) from = startOf(period, shift(from, -1));
  return from;
}
