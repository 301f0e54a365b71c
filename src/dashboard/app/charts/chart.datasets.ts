import type { ChartDataset } from 'chart.js';
import type { Plot, Series } from './plot';

/** With more points than this, a dot on each would hide the line. */
const MAX_DOTS = 45;

export const themeColor = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

export function datasetOf(series: Series, plot: Plot): ChartDataset<Plot['kind'], (number | null)[]> {
  const data = series.points.map(({ value }) => (value && series.isBelowAxis ? -value : value));
  const style = plot.kind === 'line' ? lineStyle : barStyle;
  return { label: series.name, data, ...style(themeColor(series.color), plot) };
}

function lineStyle(color: string, { columns }: Plot): Omit<ChartDataset<'line'>, 'data'> {
  const [surface, isPartial] = [themeColor('surface'), (index: number) => columns[index]?.isPartial];
  return {
    borderColor: color,
    borderWidth: 2,
    clip: false,
    fill: 'origin',
    backgroundColor: ({ chart }) => {
      const fade = chart.ctx.createLinearGradient(0, 0, 0, chart.height);
      fade.addColorStop(0, `${color}40`);
      fade.addColorStop(1, `${color}00`);
      return fade;
    },
    segment: {
      borderDash: ({ p1DataIndex }) => (isPartial(p1DataIndex) ? [4, 4] : undefined),
      backgroundColor: ({ p1DataIndex }) => (isPartial(p1DataIndex) ? `${color}0c` : undefined),
    },
    pointRadius: columns.map((column) => (column.isPartial ? 4 : columns.length > MAX_DOTS ? 0 : 2)),
    pointHoverRadius: 5,
    pointBorderWidth: 2,
    pointBackgroundColor: columns.map((column) => (column.isPartial ? surface : color)),
  };
}

function barStyle(color: string, { columns }: Plot): Omit<ChartDataset<'bar'>, 'data'> {
  const stripes = stripesOf(color);
  const fills = (solid: string): (string | CanvasPattern)[] =>
    columns.map(({ isPartial }) => (isPartial ? stripes : solid));
  return {
    backgroundColor: fills(color),
    hoverBackgroundColor: fills(`${color}cc`),
    borderRadius: 3,
    maxBarThickness: 56,
    categoryPercentage: 0.85,
  };
}

function stripesOf(color: string): CanvasPattern {
  const tile = Object.assign(document.createElement('canvas'), { width: 6, height: 6 });
  const pen = tile.getContext('2d')!;
  pen.fillStyle = `${color}40`;
  pen.fillRect(0, 0, 6, 6);
  pen.strokeStyle = color;
  pen.lineWidth = 1.5;
  pen.stroke(new Path2D('M-1 7L7 -1M-1 1L1 -1M5 7L7 5'));
  return pen.createPattern(tile, 'repeat')!;
}
