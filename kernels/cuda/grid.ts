// Cuts a launch into parts that the GPU can take, and each part into blocks of threads.
import type { Part } from '../language/footprints.ts';
import { volumeOf, type Program, type Triple } from '../language/ir.ts';
import { partAt } from '../parts.ts';
import type { Gpu } from './gpu.ts';
import { BLOCK_SIZE, type Generated } from './ptx/generate.ts';

/** A work-item's place in its part must fit 32 bits, with room to step past the end. */
const MOST_ITEMS = 2 ** 30;
/** The most blocks of a grid along its second and third axes. */
const MOST_ROWS = 65_535;
const WARP = 32;

export interface Grid {
  /** Where the part starts, its size along each axis and in all, and whether it ends the launch. */
  readonly first: Triple;
  readonly counts: Triple;
  readonly size: number;
  readonly isLast: boolean;
  readonly blocks: Triple;
  readonly threads: Triple;
}

/** The part that follows the first `done` work-items, or groups. */
function nextPart({ local }: Program, extent: Triple, done: number): Part {
  const [width, height] = extent;
  const size = Math.min(
    Math.floor(MOST_ITEMS / (local ? volumeOf(local) : 1)),
    MOST_ROWS * width * (height > MOST_ROWS ? 1 : height),
  );
  return partAt(extent, done, size, 1);
}

export function gridOf(
  gpu: Gpu,
  program: Program,
  { packs, loops }: Generated,
  extent: Triple,
  done: number,
): Grid {
  const { local } = program;
  const { first, last } = nextPart(program, extent, done);
  const counts: Triple = [last[0] - first[0] + 1, last[1] - first[1] + 1, last[2] - first[2] + 1];
  const groupSize = local ? volumeOf(local) : 1;
  // A short range takes small blocks, so that it reaches every multiprocessor.
  let size = BLOCK_SIZE;
  while (size > 2 * WARP && volumeOf(counts) * groupSize < 2 * size * gpu.multiprocessors) size /= 2;
  const steps: Triple = !local
    ? tileOf(counts, size)
    : [packs ? Math.max(1, Math.floor(size / groupSize)) : 1, 1, 1];
  let room = loops ? gpu.mostBlocks : Infinity;
  const blocks = counts.map((count, axis) => {
    const along = Math.min(Math.ceil(count / steps[axis]), room);
    room = Math.floor(room / along);
    return along;
  }) as Triple;
  const isLast = done + volumeOf(counts) === volumeOf(extent);
  return {
    first,
    counts,
    size: volumeOf(counts),
    isLast,
    blocks,
    threads: local ? [groupSize, steps[0], 1] : steps,
  };
}

/** Rows of one warp, as many as there are, since neighbours along any axis tend to share their data. */
function tileOf(counts: Triple, size: number): Triple {
  const tile: Triple = [1, 1, 1];
  const grow = (axis: number, most: number): void => {
    while (tile[axis] < Math.min(counts[axis], most) && volumeOf(tile) < size) tile[axis] *= 2;
  };
  grow(0, WARP);
  grow(1, size);
  grow(0, size);
  grow(2, 2 * WARP);
  return tile;
}
