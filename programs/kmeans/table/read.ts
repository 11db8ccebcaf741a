// Reads a table of numbers across the ranks, each from its own part of the file.
import { closeSync, openSync, statSync } from 'node:fs';
import type { Communicator } from 'tsmpi';
import { failTogether, systemReason } from '../input-error.ts';
import type { Coordinates, CoordinateType } from '../points.ts';
import { findLayout, skipHint, type Layout, type TableOptions } from './layout.ts';
import { discard, guessRowStart, readPart, type Part, type PartSummary } from './part.ts';

export interface Table {
  /** This rank's rows, one after another, in arrays from `alloc`. The ranks' rows are in the file's order. */
  chunks: Coordinates[];
  /** The name of each column that was read. */
  names: string[];
  /** What was left out, as sentences. */
  notes: string[];
}

export async function readTable(
  world: Communicator,
  path: string,
  Type: CoordinateType,
  options: TableOptions,
  progress: (fraction: number) => void,
): Promise<Table> {
  const { fd, size } = await openEverywhere(world, path);
  const layout = await world.broadcast(world.rank === 0 ? findLayout(fd, path, size, options) : undefined);
  const top = layout.start.offset;
  const share = world.block(layout.end - top);
  const read = (start: number): Part =>
    readPart(fd, layout, Type, start, top + share.start + share.count, progress);

  // Only the rank before can say for certain where a part starts. A rank that guessed wrong reads again.
  let part = read(share.start === 0 ? top : guessRowStart(fd, layout, top + share.start));
  for (;;) {
    const { chunks, ...summary } = part;
    const parts = await world.allgather<PartSummary>(summary);
    const notes = await settle(world, parts, layout);
    if (notes) {
      closeSync(fd);
      const names = layout.columns.map((column) => layout.header?.[column] || `column ${column + 1}`);
      return { chunks, names, notes };
    }
    const before = world.rank > 0 ? parts[world.rank - 1] : undefined;
    if (before && !before.fault && before.end !== part.start) {
      discard(part);
      part = read(before.end);
    }
  }
}

async function openEverywhere(world: Communicator, path: string): Promise<{ fd: number; size: number }> {
  let fd = -1;
  let found: number | string;
  try {
    const stats = statSync(path);
    found = stats.isFile() ? stats.size : 'is not a regular file, of which each rank could read a part';
    if (stats.isFile()) fd = openSync(path, 'r');
  } catch (error) {
    found = `cannot be read: ${systemReason(error)}`;
  }
  const all = await world.allgather({ found, host: world.host });
  const size = all[0].found;
  if (typeof size === 'string') return failTogether(world, `${path} ${size}`);
  const other = all.find((rank) => rank.found !== size);
  if (!other) return { fd, size };
  const how = typeof other.found === 'string' ? other.found : `has ${other.found} bytes`;
  return failTogether(world, `${path} has ${size} bytes on ${all[0].host}, but on ${other.host} it ${how}`);
}

/** The notes for the whole file if every part starts where the last one ended. The first fault is thrown. */
async function settle(
  world: Communicator,
  parts: PartSummary[],
  layout: Layout,
): Promise<string[] | undefined> {
  const skipped = new Map<string, { count: number; line: number }>();
  let line = layout.start.line;
  for (const [rank, part] of parts.entries()) {
    if (rank > 0 && part.start !== parts[rank - 1].end) return undefined;
    if (part.fault) {
      const onTop = line + part.lines === layout.start.line;
      return failTogether(world, part.fault + (onTop ? `; ${skipHint(line)}` : ''), line + part.lines);
    }
    for (const [kind, here] of Object.entries(part.skipped)) {
      const earlier = skipped.get(kind);
      skipped.set(kind, {
        count: (earlier?.count ?? 0) + here.count,
        line: earlier?.line ?? line + here.line,
      });
    }
    line += part.lines;
  }
  const inBody = [...skipped].map(([kind, { count, line: first }]) =>
    count === 1 ? `skipped line ${first}, a ${kind}` : `skipped ${count} ${kind}s, from line ${first} on`,
  );
  return [...layout.notes, ...inBody];
}
