import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { formatCount, formatShare } from '../data/format';
import { Store, useStore } from '../data/store';
import { Empty } from '../parts/answered';
import { Link } from '../parts/link';
import { draw } from './chart.drawing';
import { type Plot, titleOf } from './plot';

// A canvas does not follow the style sheet, so it is drawn again when the colours change.
const darkScheme = matchMedia('(prefers-color-scheme: dark)');
const isDark = new Store(darkScheme.matches);
darkScheme.addEventListener('change', ({ matches }) => isDark.set(matches));

export function Chart({ plot }: { plot: Plot }): JSX.Element {
  const [showsTable, setShowsTable] = useState(false);
  if (plot.columns.length === 0) return <Empty>This range has not begun yet.</Empty>;
  return (
    <>
      <Canvas plot={plot} />
      <div class="legend">
        {plot.series.length > 1 &&
          plot.series.map(({ name, color }) => (
            <span key={name} class={`swatch ${color}`}>
              {name}
            </span>
          ))}
        {plot.columns.some(({ isPartial }) => isPartial) && (
          <span class={`swatch partial-${plot.kind}`}>Still under way</span>
        )}
        <button class="quiet" aria-expanded={showsTable} onClick={() => setShowsTable(!showsTable)}>
          {showsTable ? 'Hide table' : 'Show table'}
        </button>
      </div>
      {showsTable && <Table plot={plot} />}
    </>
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
function Table({ plot: { title, axis, columns, series, isShare } }: { plot: Plot }): JSX.Element {
  const format = isShare ? formatShare : formatCount;
  return (
    <div class="scroller">
      <table class="numbers" aria-label={title}>
        <thead>
          <tr>
            {[axis, ...series.map(({ name }) => name)].map((name) => (
              <th scope="col">{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {columns.map((column, index) => (
            <tr key={column.title}>
              <th scope="row">{titleOf(column)}</th>
              {series.map(({ points }) => {
                const { value, list } = points[index]!;
                const text = value === null ? '–' : format(value);
                return <td>{list ? <Link to={list}>{text}</Link> : text}</td>;
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
