// The result, as text and as JSON.
import type { Clustering } from './lloyd.ts';

function centroids({ centres, sizes }: Clustering): number[][] {
  const dims = centres.length / sizes.length;
  return sizes.map((_, cluster) => [...centres.subarray(cluster * dims, (cluster + 1) * dims)]);
}

export function asJson(result: Clustering): string {
  const { sizes, inertia, iterations } = result;
  return JSON.stringify({ centroids: centroids(result), sizes, inertia, iterations });
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Without the control characters by which a file could drive a terminal or break an SVG. */
export function printable(name: string): string {
  return name.replace(/[\p{Cc}\uFFFE\uFFFF]+/gu, ' ');
}

export function asText(result: Clustering, names: string[], rows: number): string {
  const { sizes, inertia, iterations, converged } = result;
  const table = [
    ['cluster', 'size', ...names.map(printable)],
    ...centroids(result).map((centre, cluster) => [
      `${cluster}`,
      `${sizes[cluster]}`,
      ...centre.map((value) => value.toPrecision(7)),
    ]),
  ];
  const widths = table[0].map((_, column) =>
    table.reduce((most, cells) => Math.max(most, cells[column].length), 0),
  );
  return [
    `${counted(rows, 'point')} in ${counted(names.length, 'dimension')}`,
    ...table.map((cells) => cells.map((cell, column) => cell.padStart(widths[column])).join('  ')),
    `${converged ? 'converged after' : 'stopped at the limit of'} ${counted(iterations, 'iteration')}`,
    `inertia (sum of squares) ${inertia}`,
  ].join('\n');
}
