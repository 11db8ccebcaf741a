// Latency against size for every operation, from the results of S1.
import { plot } from '../harness/plot.ts';
import type { Result } from '../harness/results.ts';
import { quantity } from '../harness/tables.ts';
import { KiB, MiB, OPERATIONS, sizeName, SIZES } from './cases.ts';

const LINES = [
  { name: 'tsmpi, alloc arrays', peer: 'Open MPI C', side: 'ours' },
  { name: 'tsmpi, ordinary arrays', peer: 'mpi4py', side: 'ours' },
  { name: 'Open MPI C', peer: 'Open MPI C', side: 'theirs' },
  { name: 'mpi4py', peer: 'mpi4py', side: 'theirs' },
] as const;

export function latencyPlot(all: Result[]): string | undefined {
  const results = all.filter(({ id }) => id === 'S1');
  if (!results.length) return undefined;
  const panels = OPERATIONS.map((op) => ({
    title: op,
    lines: LINES.map(({ peer, side }) =>
      SIZES.flatMap((bytes): [number, number][] => {
        const name = `${op} ${sizeName(bytes)} `;
        const seconds = results.find((result) => result.peer === peer && result.case.startsWith(name))?.[
          side
        ];
        return seconds ? [[bytes, seconds]] : [];
      }),
    ),
  }));
  return plot({
    title: 'Time of one call against its size, 2 ranks on one host (lower is better)',
    legend: LINES.map(({ name }) => name),
    panels,
    columns: 3,
    width: 300,
    height: 220,
    xTicks: [8, KiB, 64 * KiB, MiB, 16 * MiB].map((bytes) => [bytes, sizeName(bytes)]),
    yLabel: quantity,
  });
}
