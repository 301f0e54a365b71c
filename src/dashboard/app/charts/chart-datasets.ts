import type { ChartDataset } from 'chart.js';
import type { Marker, Plot, Series } from './plot';

/** The room that each needs along a line, in pixels. Any closer, they would hide it. */
const SPACING = { dot: 20, marker: 70 };

export const themeColor = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

export function datasetOf(
  series: Series,
  plot: Plot,
  width: number,
): ChartDataset<Plot['kind'], (number | null)[]> {
  const data = series.points.map(({ value }) => (value && series.isBelowAxis ? -value : value));
  const [color, { marker }] = [themeColor(series.color), series];
  if (plot.kind === 'bar') return { label: series.name, data, ...barStyle(color, plot) };
  if (series.isBackdrop) return { label: series.name, data, ...backdropStyle(color, plot) };
  return {
    label: series.name,
    data,
    ...lineStyle(color, plot, width),
    ...(marker && markerStyle(marker, color, plot, width)),
  };
}

function lineStyle(color: string, { columns }: Plot, width: number): Omit<ChartDataset<'line'>, 'data'> {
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
    pointRadius: columns.map((column) =>
      Math.max(dotRadius(columns.length, width), column.isPartial ? 4 : 0),
    ),
    pointHoverRadius: 5,
    pointBorderWidth: 2,
    pointBackgroundColor: columns.map((column) => (column.isPartial ? surface : color)),
  };
}

function backdropStyle(color: string, { columns }: Plot): Omit<ChartDataset<'line'>, 'data'> {
  return {
    borderColor: color,
    backgroundColor: color,
    borderWidth: 1.5,
    pointRadius: columns.length === 1 ? 4 : 0,
  };
}

/** A lone point has no line, and must be seen by itself. */
const dotRadius = (points: number, width: number): number =>
  points === 1 ? 6 : points * SPACING.dot > width ? 0 : 2;

function markerStyle(
  marker: Marker,
  color: string,
  { columns }: Plot,
  width: number,
): Omit<ChartDataset<'line'>, 'data'> {
  const every = Math.ceil((columns.length * SPACING.marker) / width);
  return {
    fill: false,
    pointStyle: marker.shape,
    pointRotation: marker.rotation,
    pointRadius: columns.map((_, index) => (index % every === 0 ? 4.5 : 0)),
    pointHoverRadius: 6,
    pointBorderWidth: 1.5,
    pointBackgroundColor: marker.isHollow ? themeColor('surface') : color,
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
