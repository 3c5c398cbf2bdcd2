import { BarController, BarElement, CategoryScale, Chart, Legend, LinearScale, Tooltip } from 'chart.js';
import { useEffect, useRef } from 'preact/hooks';
import type { Totals } from '../api/types';
import { THEME_CHANGED } from '../shell/theme';
import { compact } from '../ui/format';
import { OUTCOMES } from './outcomes';

Chart.register(BarController, BarElement, CategoryScale, LinearScale, Legend, Tooltip);

interface Props {
  label: string;
  /** A bar without totals is a gap. */
  bars: { name: string; totals?: Totals }[];
  horizontal?: boolean;
}

function draw(canvas: HTMLCanvasElement, { bars, horizontal }: Props): Chart {
  // A canvas knows no CSS variables, so the browser resolves each on the element.
  const colour = (name: string): string => {
    canvas.style.color = `var(--${name})`;
    return getComputedStyle(canvas).color;
  };
  const color = colour('muted');
  const common = { stacked: true, border: { display: false } };
  const names = {
    ...common, grid: { display: false }, ticks: { color, maxRotation: 0, autoSkipPadding: horizontal ? 0 : 20 },
  };
  const amounts = {
    ...common,
    grid: { color: colour('line') },
    ticks: { color, precision: 0, maxTicksLimit: 6, callback: (value: string | number) => compact(Number(value)) },
  };
  Chart.defaults.font.family = getComputedStyle(canvas).fontFamily;
  return new Chart(canvas, {
    type: 'bar',
    data: {
      labels: bars.map((bar) => bar.name),
      datasets: OUTCOMES.map((outcome) => ({
        label: outcome.label,
        data: bars.map(({ totals }) => (totals ? outcome.of(totals) : 0)),
        backgroundColor: colour(outcome.colour),
        maxBarThickness: horizontal ? 20 : 36,
        borderRadius: 2,
      })),
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: horizontal ? 'y' : 'x',
      interaction: { mode: 'index', intersect: false, axis: horizontal ? 'y' : 'x' },
      scales: horizontal ? { x: amounts, y: names } : { x: names, y: amounts },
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

/** Executions as bars, stacked by outcome. */
export function OutcomeChart(props: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    let chart: Chart | null = null;
    const redraw = (): void => {
      chart?.destroy();
      chart = canvas.current && draw(canvas.current, props);
    };
    redraw();
    addEventListener(THEME_CHANGED, redraw);
    return () => {
      removeEventListener(THEME_CHANGED, redraw);
      chart?.destroy();
    };
  }, [JSON.stringify(props.bars)]);
  return (
    <div class="chart" style={{ height: `${props.horizontal ? Math.max(150, 40 + 30 * props.bars.length) : 260}px` }}>
      <canvas ref={canvas} role="img" aria-label={props.label} />
    </div>
  );
}
