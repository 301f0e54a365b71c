import type { JSX } from 'preact';
import { Panel } from '../../parts/panel';
import { useService } from '../../service/service-context';
import { formatDay } from '../../text/format';
import { weekdayOf } from '../../text/periods';
import { averageOf, formatAverage, type Hour } from './hours-report';

/** A row for each weekday and a column for each hour of the clock, once the range has all seven days. */
export function UsualWeek({ hours, noun }: { hours: Hour[]; noun: string }): JSX.Element | null {
  const { weekStart } = useService();
  const slots = new Map<string, Hour[]>();
  for (const hour of hours.filter(({ partial }) => !partial)) {
    const gridArea = `${weekdayOf(hour.day, weekStart) + 2} / ${hour.ofDay + 2}`;
    slots.set(gridArea, [...(slots.get(gridArea) ?? []), hour]);
  }
  const cells = [...slots].map(([gridArea, some]) => {
    const { day, time, ofDay } = some[0]!;
    const [weekday, average] = [formatDay(day, 'weekdayName'), averageOf(some)];
    const title = `${weekday}, ${time}: ${formatAverage(average)}`;
    return { gridArea, row: weekdayOf(day, weekStart) + 2, weekday, time, ofDay, average, title };
  });
  const rows = new Map(cells.map(({ row, weekday }) => [row, weekday]));
  const columns = new Map(
    cells.filter(({ ofDay }) => ofDay % 6 === 0).map(({ ofDay, time }) => [ofDay + 2, time]),
  );
  const most = Math.max(0, ...cells.map(({ average }) => average));
  if (rows.size < 7 || most === 0) return null;

  const top = cells.findLast(({ average }) => average === most)!;
  return (
    <Panel
      title="The usual week"
      note={`The average ${noun}s of each finished hour. The most are ${formatAverage(most)}, on ${top.weekday} at ${top.time}.`}
    >
      <div class="calendar hours">
        {[...rows].map(([row, weekday]) => (
          <span class="weekday" style={{ gridArea: `${row} / 1` }} aria-hidden>
            {weekday}
          </span>
        ))}
        {[...columns].map(([column, time]) => (
          <span class="month" style={{ gridArea: `1 / ${column}` }} aria-hidden>
            {time}
          </span>
        ))}
        {cells.map(({ gridArea, average, title }) => (
          <span
            class="slot"
            role="img"
            title={title}
            style={{ gridArea, '--heat': String(average / most) }}
          />
        ))}
      </div>
    </Panel>
  );
}
