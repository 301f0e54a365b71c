import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Swatch } from '../../charts/swatch';
import { useService } from '../../service/service-context';
import { daysOf, lengthOf, shift, type Span } from '../../text/days';
import { formatDay } from '../../text/format';
import { startOf, weekdayOf } from '../../text/periods';

/** Up to so many days are drawn as on a wall calendar, each with its date. */
const MAX_DATED_DAYS = 42;

/**
 * A long range has a column for each week, under the months. A short one has
 * a row for each week, under the weekdays.
 */
export function Calendar({ span, activeDays }: { span: Span; activeDays: string[] }): JSX.Element {
  const { today, weekStart } = useService();
  const isDated = lengthOf(span) <= MAX_DATED_DAYS;
  const firstWeek = startOf({ period: 'week', weekStart }, span.from);
  const weekdays = daysOf({ from: firstWeek, to: shift(firstWeek, 6) });
  const active = new Set(activeDays);
  const days = daysOf(span).map((day, index) => ({
    day,
    weekday: weekdayOf(day, weekStart),
    week: Math.floor((index + weekdayOf(span.from, weekStart)) / 7),
  }));
  // The first month is named only if its name ends before the next begins.
  const months = days.filter(({ day }, index) => day.endsWith('-01') || (index === 0 && day.slice(8) < '15'));
  const placeOf = (week: number, weekday: number): { gridArea: string } => ({
    gridArea: isDated ? `${week + 2} / ${weekday + 1}` : `${weekday + 2} / ${week + 2}`,
  });
  const dateOf = (day: string): string | number =>
    day === span.from || day.endsWith('-01') ? formatDay(day, 'short') : Number(day.slice(8));

  const scroller = useRef<HTMLDivElement>(null);
  useLayoutEffect(
    () => scroller.current!.scrollTo({ left: scroller.current!.scrollWidth }),
    [span.from, span.to],
  );

  return (
    <>
      <div ref={scroller} class="scroller" role="group" aria-label="Calendar" tabIndex={0}>
        <div
          class={isDated ? 'calendar dated' : 'calendar'}
          style={{ '--weeks': String(days.at(-1)!.week + 1) }}
        >
          {weekdays.map((day, index) => (
            <span class="weekday" style={placeOf(-1, index)} aria-hidden>
              {(isDated || index % 2 === 0) && formatDay(day, 'weekdayName')}
            </span>
          ))}
          {!isDated &&
            months.map(({ day, week }) => (
              <span class="month" style={placeOf(week, -1)} aria-hidden>
                {formatDay(day, day.includes('-01-') ? 'month' : 'monthName')}
              </span>
            ))}
          {days.map(({ day, week, weekday }) => (
            <time
              class={`${active.has(day) ? 'active' : 'idle'}${day >= today ? ' partial' : ''}`}
              style={placeOf(week, weekday)}
              dateTime={day}
              title={formatDay(day, 'weekday')}
              role={active.has(day) ? 'img' : undefined}
              aria-hidden={!active.has(day)}
            >
              {isDated && dateOf(day)}
            </time>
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
