// Lower bounds on the distances between the centres, for the triangle inequality. Each rank measures a share.
import { kernel } from 'tsmpi';
import { precision } from './geometry.ts';
import type { Coordinates, Points } from './points.ts';

/** Gaps take a distance for each pair of centres, which must be little beside the points' distances. */
const LEAST_ROWS_PER_CENTRE = 4;
const MOST_CENTRES = 4096;
/** A row of whole vectors spares the compiler the code for a remainder. */
const ROW_UNIT = 16;

export function createGaps({ world, queue, Type, dims, totalRows }: Points, k: number, slack: number) {
  const isUsed = totalRows >= LEAST_ROWS_PER_CENTRE * k && k <= MOST_CENTRES;
  const width = Math.ceil(k / ROW_UNIT) * ROW_UNIT;
  /** Without gaps, all centres share one row of zeros. */
  const stride = isUsed ? width : 0;
  const gaps = new Type(isUsed ? k * width : k);
  const leastGaps = new Type(k);
  const byAxis = new Type(dims * width);
  const [all, least, columns] = [gaps, leastGaps, byAxis].map((array) => queue.buffer(array));
  const { start, count } = world.block(k);
  const down = 1 - slack;

  const measureShare = kernel(
    (item, columns: Coordinates, share: Coordinates) => {
      let total = 0;
      let axis = -1;
      while (++axis < dims) {
        const difference = columns[axis * width + item.x] - columns[axis * width + start + item.y];
        total += difference * difference;
      }
      // A sum that overflowed says nothing.
      share[item.globalId] = total < Infinity ? Math.sqrt(total) * down : 0;
    },
    { precision, uses: () => [dims, width, start, down] },
  );

  return {
    /** A row for each centre, and the least in each row. */
    all,
    stride,
    least,

    async measure(centres: Coordinates): Promise<void> {
      if (!isUsed) return;
      transpose(byAxis, width, centres, dims);
      await columns.write(byAxis);
      await queue.parallelFor([width, count], measureShare, columns, all);
      await world.allgather(await all.read({ count: count * width }), { into: gaps });
      findLeast(leastGaps, gaps, width);
      await all.write(gaps);
      await least.write(leastGaps);
    },
  };
}

function transpose(byAxis: Coordinates, width: number, centres: Coordinates, dims: number): void {
  for (let at = 0, centre = 0; at < centres.length; centre++)
    for (let axis = 0; axis < dims; axis++) byAxis[axis * width + centre] = centres[at++];
}

function findLeast(leastGaps: Coordinates, gaps: Coordinates, width: number): void {
  const k = leastGaps.length;
  for (let own = 0; own < k; own++) {
    let least = Infinity;
    for (let other = 0, at = own * width; other < k; other++, at++)
      if (gaps[at] < least && other !== own) least = gaps[at];
    leastGaps[own] = least;
  }
}
