import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Swatch } from '../../charts/swatch';
import { useService } from '../../service/service-context';
import { daysOf, shift, type Span } from '../../text/days';
import { formatDay } from '../../text/format';
import { startOf, weekdayOf } from '../../text/periods';

/** A column for each week, after one for the weekdays' names; a row for each weekday, under the months'. */
export function Calendar({ span, activeDays }: { span: Span; activeDays: string[] }): JSX.Element {
  const { today, weekStart } = useService();
  const firstWeek = startOf({ period: 'week', weekStart }, span.from);
  const weekdays = daysOf({ from: firstWeek, to: shift(firstWeek, 6) });
  const active = new Set(activeDays);
  const days = daysOf(span).map((day, index) => ({
    day,
    row: weekdayOf(day, weekStart) + 2,
    column: Math.floor((index + weekdayOf(span.from, weekStart)) / 7) + 2,
  }));
  // The first month is named only if its name ends before the next begins.
  const months = days.filter(({ day }, index) => day.endsWith('-01') || (index === 0 && day.slice(8) < '15'));

  const scroller = useRef<HTMLDivElement>(null);
  useLayoutEffect(
    () => scroller.current!.scrollTo({ left: scroller.current!.scrollWidth }),
    [span.from, span.to],
  );

  return (
    <>
      <div ref={scroller} class="scroller" role="group" aria-label="Calendar" tabIndex={0}>
        <div class="calendar" style={{ '--weeks': String(days.at(-1)!.column - 1) }}>
          {weekdays.map((day, index) => (
            <span class="weekday" style={{ gridArea: `${index + 2} / 1` }} aria-hidden>
              {index % 2 === 0 && formatDay(day, 'weekdayName')}
            </span>
          ))}
          {months.map(({ day, column }) => (
            <span class="month" style={{ gridArea: `1 / ${column}` }} aria-hidden>
              {formatDay(day, day.includes('-01-') ? 'month' : 'monthName')}
            </span>
          ))}
          {days.map(({ day, row, column }) => (
            <time
              class={`${active.has(day) ? 'active' : 'idle'}${day >= today ? ' partial' : ''}`}
              style={{ gridArea: `${row} / ${column}` }}
              dateTime={day}
              title={formatDay(day, 'weekday')}
              role={active.has(day) ? 'img' : undefined}
            />
          ))}
        </div>
      </div>
      <div class="legend">
        <Swatch name="Active" color="accent" />
        <Swatch name="Not active" color="line" />
        {span.to >= today && <span class="swatch partial-bar">Still under way</span>}
      </div>
    </>
  );
}
