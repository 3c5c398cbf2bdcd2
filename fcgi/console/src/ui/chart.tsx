import {
  BarController, BarElement, CategoryScale, Chart, type ChartDataset, Legend, LinearScale, LineController, LineElement,
  type Plugin, PointElement, Tooltip,
} from 'chart.js';
import { useEffect, useRef } from 'preact/hooks';
import { THEME_CHANGED } from '../shell/theme';
import { compact } from './format';

Chart.register(
  BarController, BarElement, CategoryScale, Legend, LinearScale, LineController, LineElement, PointElement, Tooltip);

export interface Series {
  label: string;
  /** The name of a colour in styles/tokens.css. */
  colour: string;
  /** One for each bar. */
  values: (number | null)[];
}

interface Props {
  label: string;
  names: string[];
  stacks: Series[];
  /** Drawn over the bars, on a scale from 0 to 1. */
  line?: Series;
  horizontal?: boolean;
  /** The bar that stands out. */
  marked?: number;
  onPick?: (bar: number) => void;
}

const LONGEST_NAME = 24;
const MOST_POINTS = 40;

const shortened = (name = ''): string => (name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name);

const marker = (bar: number, colour: string): Plugin<'bar' | 'line'> => ({
  id: 'marker',
  afterDatasetsDraw({ ctx, chartArea: { left, top, width, height }, data }) {
    const step = width / (data.labels?.length ?? 1);
    ctx.save();
    ctx.strokeStyle = colour;
    ctx.lineWidth = 2;
    ctx.strokeRect(left + bar * step, top + 1, step, height - 1);
    ctx.restore();
  },
});

function draw(canvas: HTMLCanvasElement, { names, stacks, line, horizontal, marked, onPick }: Props) {
  // A canvas knows no CSS variables, so the browser resolves each on the element.
  const colour = (name: string): string => {
    canvas.style.color = `var(--${name})`;
    return getComputedStyle(canvas).color;
  };
  const color = colour('muted');
  const common = { stacked: true, border: { display: false } };
  const categories = {
    ...common,
    grid: { display: false },
    ticks: {
      color, maxRotation: 0, autoSkipPadding: horizontal ? 0 : 20,
      callback: (bar: string | number) => shortened(names[Number(bar)]),
    },
  };
  const amounts = {
    ...common,
    // With the tallest bar at the top, a line that is a share can be read against the bars.
    bounds: line ? 'data' as const : 'ticks' as const,
    grid: { color: colour('line') },
    ticks: { color, precision: 0, maxTicksLimit: 6, callback: (value: string | number) => compact(Number(value)) },
  };
  const share = {
    border: { display: false }, grid: { display: false }, ticks: { color, maxTicksLimit: 6 },
    position: 'right' as const, min: 0, max: 1,
  };
  const dataset = (series: Series) => ({
    label: series.label, data: series.values, backgroundColor: colour(series.colour),
  });
  const datasets: ChartDataset<'bar' | 'line', (number | null)[]>[] = stacks.map((series) => ({
    ...dataset(series), order: 1, maxBarThickness: horizontal ? 20 : 36, borderRadius: 2,
    ...names.length > MOST_POINTS && { borderRadius: 0, categoryPercentage: 1, barPercentage: .88 },
  }));
  if (line) {
    datasets.push({
      ...dataset(line), type: 'line', yAxisID: 'share', borderColor: colour(line.colour), borderWidth: 2, clip: false,
      spanGaps: true, pointRadius: line.values.filter((value) => value !== null).length > MOST_POINTS ? 0 : 2.5,
    });
  }
  Chart.defaults.font.family = getComputedStyle(canvas).fontFamily;
  return new Chart(canvas, {
    type: 'bar',
    data: { labels: names, datasets },
    plugins: marked === undefined ? [] : [marker(marked, colour('accent'))],
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: horizontal ? 'y' : 'x',
      interaction: { mode: 'index', intersect: false, axis: horizontal ? 'y' : 'x' },
      scales: horizontal ? { x: amounts, y: categories } : { x: categories, y: amounts, ...line && { share } },
      onClick: (_, [bar]) => bar && onPick?.(bar.index),
      plugins: {
        legend: {
          display: !horizontal,
          position: 'bottom',
          labels: { color, usePointStyle: true, pointStyle: 'circle', boxHeight: 8, boxWidth: 8, padding: 16 },
        },
      },
    },
  });
}

/** Stacked bars. What `onPick` offers must be offered to the keyboard too, as in a table of the figures. */
export function BarChart(props: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const latest = useRef(props);
  latest.current = props;
  useEffect(() => {
    let chart: ReturnType<typeof draw> | null = null;
    const redraw = (): void => {
      chart?.destroy();
      chart = canvas.current && draw(canvas.current, { ...props, onPick: (bar) => latest.current.onPick?.(bar) });
    };
    redraw();
    addEventListener(THEME_CHANGED, redraw);
    return () => {
      removeEventListener(THEME_CHANGED, redraw);
      chart?.destroy();
    };
  }, [JSON.stringify(props)]);
  const height = props.horizontal ? Math.max(150, 40 + 30 * props.names.length) : 260;
  return (
    <div class={props.onPick ? 'chart pickable' : 'chart'} style={{ height: `${height}px` }}>
      <canvas ref={canvas} role="img" aria-label={props.label} />
    </div>
  );
}
