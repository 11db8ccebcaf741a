// Chooses the first centres. The choice does not depend on the number of ranks.
import { kernel } from 'tsmpi';
import { createSquaredDistance, fill, precision } from './geometry.ts';
import { fetchRows, ROW_MULTIPLE, sum, type Coordinates, type Points } from './points.ts';
import { randomAt } from './random.ts';

/** Weights are added up in strips of rows, so that a draw need not read them all. */
const STRIP = 1024;
/** The work-items of a strip, which take its rows in turn. */
const TURNS = ROW_MULTIPLE;

/** With fewer points than `k`, they repeat. */
export function firstRows(points: Points, k: number): Promise<Float64Array> {
  return fetchRows(
    points,
    Array.from({ length: k }, (_, row) => row % points.totalRows),
  );
}

/**
 * Greedy k-means++. A point's weight is its squared distance from the nearest centre so far. Each round
 * draws a few points in proportion to weight, and keeps the one that leaves the least weight.
 */
export async function kMeansPlusPlus(
  points: Points,
  k: number,
  seed: number,
  progress: (fraction: number) => void,
): Promise<Float64Array> {
  const { world, queue, Type, dims, rows, coordinates } = points;
  const trials = 2 + Math.floor(Math.log(k));
  const strips = Math.ceil(rows / STRIP);
  const { tryCandidates, reweigh } = createKernels(points, trials);
  // The padding after the last row has no weight.
  const weights = queue.buffer(Type, coordinates.length / dims);
  /** For each row, a bit for each candidate that would lower its weight. */
  const gains = queue.buffer(Int32Array, weights.length);
  const itemSums = queue.buffer(Float64Array, trials * strips * TURNS);
  const onDevice = queue.buffer(Type, trials * dims);
  await queue.parallelFor(rows, fill, weights, Infinity);

  /** The row, among all ranks', that `fraction` of the weight lies before, or -1 if another rank has it. */
  async function draw(fraction: number, rankSums: number[], sums: Float64Array): Promise<number> {
    const rank = locate(rankSums, fraction * sum(rankSums));
    if (rank.index !== world.rank) return -1;
    const strip = locate(sums, rank.rest);
    const start = strip.index * STRIP;
    const inStrip = await weights.read({ start, count: Math.min(STRIP, rows - start) });
    return points.firstRow + start + locate(inStrip, strip.rest).index;
  }

  const centres = new Float64Array(k * dims);
  let drawn = new Array<number>(trials).fill(Math.floor(randomAt(seed, 0) * points.totalRows));
  for (let centre = 0; centre < k; centre++) {
    const candidates = await fetchRows(points, drawn);
    const rounded = new Type(candidates.length);
    rounded.set(candidates);
    await onDevice.write(rounded);
    await queue.parallelFor([TURNS, strips], tryCandidates, coordinates, weights, onDevice, gains, itemSums);
    const sums = sumStrips(await itemSums.read());
    const sumsOf = (trial: number): Float64Array => sums.subarray(trial * strips, (trial + 1) * strips);
    const byRank = await world.allgather(Float64Array.from(drawn, (_, trial) => sum(sumsOf(trial))));
    const rankSums = drawn.map((_, trial) => byRank.map((ofRank) => ofRank[trial]));
    const best = firstLeast(rankSums.map(sum));
    centres.set(candidates.subarray(best * dims, (best + 1) * dims), centre * dims);
    progress(centre / k);

    // Once every point is a centre, the same candidates come again, and their clusters stay empty.
    if (centre === k - 1 || sum(rankSums[best]) === 0) continue;
    await queue.parallelFor(rows, reweigh, coordinates, weights, onDevice, gains, best + 1);
    drawn = [];
    for (let trial = 1; trial <= trials; trial++) {
      drawn.push(await draw(randomAt(seed, centre * trials + trial), rankSums[best], sumsOf(best)));
    }
  }
  weights.free();
  gains.free();
  return centres;
}

function sumStrips(itemSums: Float64Array): Float64Array {
  const sums = new Float64Array(itemSums.length / TURNS);
  for (let i = 0; i < itemSums.length; i++) sums[(i / TURNS) | 0] += itemSums[i];
  return sums;
}

/** Sums that differ only by rounding, which depends on the ranks, count as equal. */
function firstLeast(sums: number[]): number {
  const least = Math.min(...sums);
  return Math.max(
    0,
    sums.findIndex((value) => value <= least * (1 + 1e-10)),
  );
}

/** The positive weight that `target` falls in, and how far into it. */
function locate(weights: ArrayLike<number>, target: number): { index: number; rest: number } {
  const found = { index: 0, rest: 0 };
  for (let index = 0; index < weights.length && target >= 0; target -= weights[index++]) {
    if (weights[index] === 0) continue;
    found.index = index;
    found.rest = target;
  }
  return found;
}

function createKernels({ Type, dims }: Points, trials: number) {
  const squaredDistance = createSquaredDistance(dims);

  /** The weight of a work-item's rows, for each candidate, were that made a centre. */
  const tryCandidates = kernel(
    (
      item,
      all: Coordinates,
      weights: Coordinates,
      candidates: Coordinates,
      gains: Int32Array,
      itemSums: Float64Array,
    ) => {
      const sums = new Float64Array(trials);
      const end = Math.min(weights.length, (item.y + 1) * STRIP);
      for (let first = item.y * STRIP; first < end; first += TURNS) {
        const row = first + item.x;
        const distances = new Type(trials);
        for (let axis = 0; axis < dims; axis++) {
          const value = all[(Math.imul(row, dims) + axis) | 0];
          for (let trial = 0; trial < trials; trial++) {
            const difference = value - candidates[trial * dims + axis];
            distances[trial] += difference * difference;
          }
        }
        const weight = weights[row];
        let gain = 0;
        for (let trial = 0; trial < trials; trial++) {
          gain |= distances[trial] < weight ? 1 << trial : 0;
          sums[trial] += distances[trial] < weight ? distances[trial] : weight;
        }
        gains[row] = gain;
      }
      for (let trial = 0; trial < trials; trial++)
        itemSums[trial * item.globalSize + item.globalId] = sums[trial];
    },
    { precision, uses: () => [Type, dims, trials, STRIP, TURNS] },
  );

  /** `chosen` counts from 1, since a launch with a 0 is compiled apart. */
  const reweigh = kernel(
    (
      item,
      all: Coordinates,
      weights: Coordinates,
      candidates: Coordinates,
      gains: Int32Array,
      chosen: number,
    ) => {
      const row = item.globalId;
      if ((gains[row] >> (chosen - 1)) & 1) weights[row] = squaredDistance(all, row, candidates, chosen - 1);
    },
    { precision, uses: () => [squaredDistance] },
  );

  return { tryCandidates, reweigh };
}
