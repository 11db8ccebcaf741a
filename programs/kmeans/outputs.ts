// The files that kmeans writes. Rank 0 writes them, since the ranks may not share a file system.
import { accessSync, closeSync, constants, openSync, statSync, writeFileSync, type Stats } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { DeviceBuffer } from 'tsmpi';
import { InputError, systemReason } from './input-error.ts';
import type { Clustering } from './lloyd.ts';
import { drawPlot } from './plot.ts';
import { fetchRows, type Points } from './points.ts';
import { randomAt } from './random.ts';

const LABELS_PER_MESSAGE = 1 << 16;
const MOST_PLOTTED = 5000;
const MOST_PLOTTED_NUMBERS = 1 << 20;

/** Refuses, before any work, a file that cannot be written or that would overwrite another of the run's. */
export function checkOutputs(input: string | undefined, outputs: (string | undefined)[]): void {
  const identity = (path: string, stats?: Stats): string =>
    stats ? `${stats.dev}:${stats.ino}` : resolve(path);
  const taken = new Set<string>();
  for (const path of outputs) {
    if (path === undefined) continue;
    writing(path, () => {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (path === '' || stats?.isDirectory()) throw new Error('it is not the name of a file');
      if (
        stats &&
        input &&
        identity(path, stats) === identity(input, statSync(input, { throwIfNoEntry: false }))
      )
        throw new Error('it is the input');
      if (taken.has(identity(path, stats))) throw new Error('it is named twice');
      taken.add(identity(path, stats));
      accessSync(stats ? path : dirname(path), constants.W_OK);
    });
  }
}

function writing<T>(path: string, write: () => T): T {
  try {
    return write();
  } catch (error) {
    throw new InputError(`cannot write ${path}: ${systemReason(error)}`);
  }
}

/** A line for each row, in the order of the input. */
export async function writeLabels(
  { world, rows }: Points,
  labels: DeviceBuffer<Int32Array>,
  path: string,
): Promise<void> {
  async function lines(start: number): Promise<Uint8Array> {
    if (start >= rows) return new Uint8Array();
    const piece = await labels.read({ start, count: Math.min(LABELS_PER_MESSAGE, rows - start) });
    return Buffer.from(`${piece.join('\n')}\n`);
  }

  const fd = world.rank === 0 ? writing(path, () => openSync(path, 'w')) : -1;
  for (let rank = 0; rank < world.size; rank++) {
    if (world.rank !== 0 && world.rank !== rank) continue;
    for (let start = 0; ; start += LABELS_PER_MESSAGE) {
      const text = rank === world.rank ? await lines(start) : await world.recv<Uint8Array>(rank);
      if (world.rank === 0) writing(path, () => writeFileSync(fd, text));
      else await world.send(text, 0);
      if (text.length === 0) break;
    }
  }
  if (world.rank === 0) closeSync(fd);
}

export async function writePlot(
  points: Points,
  result: Clustering & { labels: DeviceBuffer<Int32Array> },
  title: string,
  names: string[],
  path: string,
): Promise<void> {
  const { world, dims, totalRows, firstRow } = points;
  const count = Math.min(totalRows, MOST_PLOTTED, Math.ceil(MOST_PLOTTED_NUMBERS / dims));
  // One row from each of `count` equal stretches.
  const edge = (i: number): number => Math.floor((i * totalRows) / count);
  const rows = Array.from(
    { length: count },
    (_, i) => edge(i) + Math.floor(randomAt(0, i) * (edge(i + 1) - edge(i))),
  );
  const sample = await fetchRows(points, rows);
  const ownLabels = [];
  for (const row of rows.filter((row) => row >= firstRow && row < firstRow + points.rows)) {
    ownLabels.push((await result.labels.read({ start: row - firstRow, count: 1 }))[0]);
  }
  const labels = (await world.gather(ownLabels))?.flat();
  if (labels)
    writing(path, () =>
      writeFileSync(path, drawPlot({ ...result, title, names, sample, labels, totalRows })),
    );
}
