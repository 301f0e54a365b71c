import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { daysOf, type Span, weekdayOf } from '../data/days';
import { formatDay } from '../data/format';
import { useService } from '../data/service.context';

const WEEKDAYS = ['Mon', '', 'Wed', '', 'Fri', '', 'Sun'];

/** A column for each week, after one for the weekdays' names; a row for each weekday, under the months'. */
export function Calendar({ span, activeDays }: { span: Span; activeDays: string[] }): JSX.Element {
  const { today } = useService();
  const active = new Set(activeDays);
  const days = daysOf(span).map((day, index) => ({
    day,
    row: weekdayOf(day) + 2,
    column: Math.floor((index + weekdayOf(span.from)) / 7) + 2,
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
          {WEEKDAYS.map((name, index) => (
            <span class="weekday" style={{ gridArea: `${index + 2} / 1` }} aria-hidden>
              {name}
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
        <span class="swatch accent">Active</span>
        <span class="swatch idle">Not active</span>
        {span.to >= today && <span class="swatch partial-bar">Still under way</span>}
      </div>
    </>
  );
}
