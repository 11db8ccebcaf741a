// A scatter plot of the clusters, as SVG.
import { chooseAxes, type Axis } from './projection.ts';
import { counted, printable } from './report.ts';

const WIDTH = 900;
const HEIGHT = 640;
const FRAME = { left: 84, right: 750, top: 64, bottom: 580 };
const LEGEND_ROWS = 24;
const LEGEND_SPACING = 20;

export interface Plot {
  title: string;
  names: string[];
  /** Some or all of the points, one after another, and the cluster of each. */
  sample: Float64Array;
  labels: number[];
  totalRows: number;
  centres: Float64Array;
  sizes: number[];
}

interface Scale {
  ticks: number[];
  at(value: number): string;
}

export function drawPlot({ title, names, sample, labels, totalRows, centres, sizes }: Plot): string {
  const rowsOf = (numbers: Float64Array): Float64Array[] =>
    Array.from({ length: numbers.length / names.length }, (_, row) =>
      numbers.subarray(row * names.length, (row + 1) * names.length),
    );
  const [xAxis, yAxis]: (Axis | undefined)[] = chooseAxes(rowsOf(sample), names);
  const place = (point: Float64Array, cluster: number) => ({
    x: xAxis!.of(point),
    y: yAxis?.of(point) ?? cluster,
    cluster,
  });
  const dots = rowsOf(sample).map((point, i) => place(point, labels[i]));
  const marks = rowsOf(centres)
    .map(place)
    .filter(({ cluster }) => sizes[cluster] > 0);
  const all = [...dots, ...marks];
  const x = fitScale(
    all.map((dot) => dot.x),
    FRAME.left,
    FRAME.right,
  );
  const y = fitScale(
    all.map((dot) => dot.y),
    FRAME.bottom,
    FRAME.top,
    yAxis ? 0 : 1,
  );
  const shown = dots.length < totalRows ? `, of which ${dots.length} are shown` : '';
  const radius = dots.length > 1000 ? 2 : 3.5;

  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" width="${WIDTH}" height="${HEIGHT}" font-family="sans-serif" font-size="12" fill="#222">`,
    `<title>${escape(title)}</title>`,
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="white"/>`,
    text(FRAME.left, 28, title, 'font-size="17" font-weight="bold"'),
    text(FRAME.left, 48, `${counted(sizes.length, 'cluster')} of ${counted(totalRows, 'point')}${shown}`),
    ...drawAxes(x, y, xAxis!.name, yAxis?.name ?? 'cluster'),
    '<g fill-opacity="0.6">',
    ...dots.map((dot) => circle(x.at(dot.x), y.at(dot.y), radius, `fill="${colour(dot.cluster)}"`)),
    '</g>',
    ...marks.flatMap((mark) => [
      circle(
        x.at(mark.x),
        y.at(mark.y),
        10,
        `fill="white" stroke="${colour(mark.cluster)}" stroke-width="2.5"`,
      ),
      text(x.at(mark.x), y.at(mark.y), `${mark.cluster}`, 'dy="3.5" text-anchor="middle" font-size="10"'),
    ]),
    ...drawLegend(sizes),
    '</svg>\n',
  ].join('\n');
}

/** Maps a little more than the range of `values` to the pixels `from` to `to`, with round ticks. */
function fitScale(values: number[], from: number, to: number, leastStep = 0): Scale {
  const least = values.reduce((a, b) => Math.min(a, b));
  const most = values.reduce((a, b) => Math.max(a, b));
  const margin = Math.max(0.04 * (most - least), 1e-9 * Math.abs(most), leastStep / 2) || 1;
  const low = least - margin;
  const span = most + margin - low;
  const power = 10 ** Math.floor(Math.log10(span / 8));
  const step = Math.max(leastStep, power * [1, 2, 5, 10].find((factor) => factor * power >= span / 8)!);
  const first = Math.ceil(low / step);
  const length = Math.floor((low + span) / step) - first + 1;
  return {
    ticks: Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(12))),
    at: (value) => (from + ((value - low) / span) * (to - from)).toFixed(1),
  };
}

function drawAxes(x: Scale, y: Scale, xName: string, yName: string): string[] {
  const { left, right, top, bottom } = FRAME;
  const grid = [
    ...x.ticks.map((tick) => `M${x.at(tick)} ${top}V${bottom}`),
    ...y.ticks.map((tick) => `M${left} ${y.at(tick)}H${right}`),
  ];
  const label = (tick: number): string => (Math.abs(tick) >= 1e7 ? tick.toExponential() : `${tick}`);
  return [
    `<path d="${grid.join('')}" stroke="#e6e6e6"/>`,
    `<path d="M${left} ${top}H${right}V${bottom}H${left}Z" stroke="#888" fill="none"/>`,
    ...x.ticks.map((tick) => text(x.at(tick), bottom + 18, label(tick), 'text-anchor="middle"')),
    ...y.ticks.map((tick) => text(left - 8, y.at(tick), label(tick), 'dy="4" text-anchor="end"')),
    text((left + right) / 2, HEIGHT - 16, xName, 'text-anchor="middle" font-size="14"'),
    text(-(top + bottom) / 2, 20, yName, 'text-anchor="middle" font-size="14" transform="rotate(-90)"'),
  ];
}

function drawLegend(sizes: number[]): string[] {
  const left = FRAME.right + 20;
  const top = (row: number): number => FRAME.top + 10 + (row + 1) * LEGEND_SPACING;
  const more = sizes.length - LEGEND_ROWS;
  return [
    text(left, top(-1), 'cluster'),
    text(WIDTH - 16, top(-1), 'size', 'text-anchor="end"'),
    ...sizes
      .slice(0, LEGEND_ROWS)
      .flatMap((size, cluster) => [
        circle(left + 5, top(cluster) - 4, 5, `fill="${colour(cluster)}"`),
        text(left + 16, top(cluster), `${cluster}`),
        text(WIDTH - 16, top(cluster), `${size}`, 'text-anchor="end"'),
      ]),
    ...(more > 0 ? [text(left, top(LEGEND_ROWS), `and ${more} more`)] : []),
  ];
}

/** Hues a golden angle apart, at three lightnesses, stay distinct for any number of clusters. */
function colour(cluster: number): string {
  return `hsl(${Math.round(215 + 137.5 * cluster) % 360},70%,${[45, 55, 35][cluster % 3]}%)`;
}

function circle(x: number | string, y: number | string, radius: number, attributes: string): string {
  return `<circle cx="${x}" cy="${y}" r="${radius}" ${attributes}/>`;
}

function text(x: number | string, y: number | string, content: string, attributes = ''): string {
  return `<text x="${x}" y="${y}" ${attributes}>${escape(content)}</text>`;
}

function escape(content: string): string {
  return printable(content).replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
}
