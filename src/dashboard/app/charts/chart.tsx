import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { amend, useAddress } from '../address/address';
import { Link } from '../address/link';
import type { Address } from '../address/parameters';
import { Empty } from '../parts/notices';
import { Table } from '../parts/table';
import { Store, useStore } from '../store';
import { formatCount, formatShare } from '../text/format';
import { draw } from './chart-drawing';
import { type Plot, titleOf } from './plot';
import { Swatch } from './swatch';

// A canvas does not follow the style sheet, so it is drawn again when the colours change.
const darkScheme = matchMedia('(prefers-color-scheme: dark)');
const isDark = new Store(darkScheme.matches);
darkScheme.addEventListener('change', ({ matches }) => isDark.set(matches));

export function Chart({ plot }: { plot: Plot }): JSX.Element {
  const { table: open = [] } = useAddress();
  const showsTable = open.includes(plot.title);
  const toggle = (): void =>
    amend({ table: showsTable ? open.filter((title) => title !== plot.title) : [...open, plot.title] });

  if (plot.columns.length === 0) return <Empty>This range has not begun yet.</Empty>;
  return (
    <>
      <Canvas plot={plot} />
      <Legend plot={plot}>
        <button class="quiet" aria-expanded={showsTable} onClick={toggle}>
          {showsTable ? 'Hide table' : 'Show table'}
        </button>
      </Legend>
      {showsTable && <Numbers plot={plot} />}
    </>
  );
}

/** A small chart without a table, in which a click on any point leads to one place. */
export function Sketch({ plot, to }: { plot: Plot; to: Address }): JSX.Element {
  const series = plot.series.map((one) => ({
    ...one,
    points: one.points.map(({ value }) => ({ value, list: to })),
  }));
  return (
    <div>
      <Canvas plot={{ ...plot, series }} />
      {series.length > 1 && <Legend plot={plot} />}
    </div>
  );
}

function Legend({ plot, children }: { plot: Plot; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="legend">
      {(plot.series.length > 1 || plot.total) &&
        plot.series.map((series) => <Swatch key={series.name} {...series} />)}
      {plot.columns.some(({ isPartial }) => isPartial) && (
        <span class={`swatch partial-${plot.kind}`}>Still under way</span>
      )}
      {children}
    </div>
  );
}

function Canvas({ plot }: { plot: Plot }): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => draw(canvas.current!, plot), [JSON.stringify(plot), useStore(isDark)]);
  return (
    <div class="chart">
      <canvas ref={canvas} role="img" aria-label={`Chart: ${plot.title}. Its table has the numbers.`} />
    </div>
  );
}

/** The chart's numbers and links, for the keyboard and for screen readers. */
function Numbers({ plot }: { plot: Plot }): JSX.Element {
  const series = plot.total ? [plot.total, ...plot.series] : plot.series;
  const format = plot.isShare ? formatShare : formatCount;
  return (
    <Table label={plot.title} headings={[plot.axis, ...series.map(({ name }) => name)]}>
      {plot.columns.map((column, index) => (
        <tr key={column.title}>
          <th scope="row">{titleOf(column)}</th>
          {series.map(({ points }) => {
            const { value, list, title } = points[index]!;
            const text = value === null ? '–' : format(value);
            return <td title={title}>{list ? <Link to={list}>{text}</Link> : text}</td>;
          })}
        </tr>
      ))}
    </Table>
  );
}
