// Log-log line charts as SVG, in a grid with one legend.

export interface Panel {
  title: string;
  /** One list of [x, y] for each name in the legend. */
  lines: [number, number][][];
}

export interface Chart {
  title: string;
  legend: string[];
  panels: Panel[];
  columns: number;
  /** The size of a panel in pixels. */
  width: number;
  height: number;
  xTicks: [value: number, label: string][];
  yLabel: (value: number) => string;
}

const COLOURS = ['#0b5fc4', '#0aa38f', '#d9541a', '#777777'];
const DASHES = ['', '', '6 3', '2 3'];
const HEADER = 56;
const MARGIN = { left: 56, right: 22, top: 26, bottom: 28 };

function text(x: number, y: number, content: string, attributes = ''): string {
  return `<text x="${x.toFixed(1)}" y="${y.toFixed(1)}" ${attributes}>${content}</text>`;
}

function stroke(series: number): string {
  return `fill="none" stroke="${COLOURS[series]}" stroke-width="1.8" stroke-dasharray="${DASHES[series]}"`;
}

function logScale(values: number[], from: number, to: number): (value: number) => number {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return (value) => from + ((to - from) * Math.log(value / least)) / Math.log(most / least);
}

export function plot(chart: Chart): string {
  const { width, height, columns, panels } = chart;
  const points = panels.flatMap((panel) => panel.lines.flat());
  const powers = points.map(([, value]) => Math.log10(value));
  const lowest = Math.floor(Math.min(...powers));
  const decades = Array.from(
    { length: Math.ceil(Math.max(...powers)) - lowest + 1 },
    (_, i) => 10 ** (lowest + i),
  );
  const [left, right, top, bottom] = [MARGIN.left, width - MARGIN.right, MARGIN.top, height - MARGIN.bottom];
  const x = logScale(
    points.map(([value]) => value),
    left,
    right,
  );
  const y = logScale(decades, bottom, top);

  const axes = [
    ...decades.map((value) => `<path d="M${left} ${y(value).toFixed(1)}H${right}" stroke="#e2e2e2"/>`),
    ...decades.map((value) => text(left - 6, y(value) + 4, chart.yLabel(value), 'text-anchor="end"')),
    ...chart.xTicks.map(([value]) => `<path d="M${x(value).toFixed(1)} ${top}V${bottom}" stroke="#e2e2e2"/>`),
    ...chart.xTicks.map(([value, label]) => text(x(value), bottom + 15, label, 'text-anchor="middle"')),
  ].join('');

  const drawn = panels.map(({ title, lines }, i) => {
    const paths = lines.map((line, series) => {
      const path = line.map((point) => `${x(point[0]).toFixed(1)},${y(point[1]).toFixed(1)}`).join(' ');
      return `<polyline points="${path}" ${stroke(series)}/>`;
    });
    const position = `${(i % columns) * width} ${HEADER + Math.floor(i / columns) * height}`;
    return `<g transform="translate(${position})">${axes}${text(left, top - 8, title, 'font-weight="bold"')}${paths.join('')}</g>`;
  });

  const legend = chart.legend.map((name, series) => {
    const start = left + series * 180;
    return `<path d="M${start} 42h26" ${stroke(series)}/>${text(start + 32, 46, name)}`;
  });
  const size = `width="${columns * width}" height="${HEADER + Math.ceil(panels.length / columns) * height}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="11" fill="#222">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    text(left, 22, chart.title, 'font-size="14" font-weight="bold"'),
    ...legend,
    ...drawn,
    '</svg>\n',
  ].join('\n');
}
