import {
  type ActiveElement,
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  type ChartEvent,
  type ChartOptions,
  Filler,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
} from 'chart.js';
import { navigate } from '../address/address';
import type { Address } from '../address/parameters';
import { formatCount, formatRoughly, formatShare } from '../text/format';
import { datasetOf, themeColor } from './chart-datasets';
import { type Plot, titleOf } from './plot';

Chart.register(BarController, BarElement, LineController, LineElement, PointElement);
Chart.register(CategoryScale, LinearScale, Filler, Tooltip);

/** Returns the function that takes the drawing away. */
export function draw(canvas: HTMLCanvasElement, plot: Plot): () => void {
  Chart.defaults.font.family = getComputedStyle(canvas).fontFamily;
  const chart = new Chart(canvas, {
    type: plot.kind,
    data: {
      labels: plot.columns.map(({ tick }) => tick),
      datasets: plot.series.map((series) => datasetOf(series, plot, canvas.parentElement!.clientWidth)),
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      layout: { padding: { top: 8, right: 8 } },
      interaction: { mode: 'index', intersect: false },
      scales: scalesOf(plot),
      plugins: { tooltip: tooltipOf(plot) },
      onHover: (event, column) => (canvas.style.cursor = listAt(event, column, plot) ? 'pointer' : ''),
      onClick: (event, column) => {
        const list = listAt(event, column, plot);
        if (list) navigate(list);
      },
    },
  });
  return () => chart.destroy();
}

/** The whole column is the target, so that a thin bar is easy to hit too. Of several series, the nearest wins. */
function listAt({ y }: ChartEvent, column: ActiveElement[], { series }: Plot): Address | undefined {
  const parts = column.map(({ element, datasetIndex, index }) => {
    const { y: end, base = end } = element as { y: number; base?: number };
    const { value, list } = series[datasetIndex]!.points[index]!;
    const gap = Math.abs(y! - (end + base) / 2) - Math.abs(end - base) / 2;
    return { list, gap: value ? gap : Number.MAX_VALUE };
  });
  return parts.sort((a, b) => a.gap - b.gap)[0]?.list;
}

function scalesOf({ kind, isShare, columns }: Plot): ChartOptions<Plot['kind']>['scales'] {
  const [text, line, baseline] = ['muted', 'line', 'edge'].map(themeColor);
  const common = { stacked: kind === 'bar', border: { display: false } };
  return {
    x: {
      ...common,
      offset: kind === 'bar' || columns.length === 1,
      grid: { display: false },
      ticks: { color: text, maxRotation: 0, autoSkipPadding: 24 },
    },
    y: {
      ...common,
      beginAtZero: true,
      grid: { drawTicks: false, color: ({ tick }) => (tick.value === 0 ? baseline : line) },
      ticks: {
        color: text,
        padding: 8,
        maxTicksLimit: 9,
        precision: isShare ? 3 : 0,
        callback: (value) => (isShare ? formatShare : formatRoughly)(Math.abs(Number(value))),
      },
    },
  };
}

function tooltipOf({ columns, series, isShare }: Plot): NonNullable<ChartOptions['plugins']>['tooltip'] {
  return {
    backgroundColor: themeColor('tooltip'),
    padding: 10,
    boxPadding: 4,
    usePointStyle: series.some(({ marker }) => marker),
    bodySpacing: 4,
    displayColors: series.length > 1,
    callbacks: {
      title: ([item]) => item && titleOf(columns[item.dataIndex]!),
      label: ({ datasetIndex, dataIndex }) => {
        const { name, points } = series[datasetIndex]!;
        const { title = name, value } = points[dataIndex]!;
        return `${title}: ${(isShare ? formatShare : formatCount)(value!)}`;
      },
    },
  };
}
