// Ways to sum an array in work-groups, each of which mends a weakness of the one before.
import { helper, kernel, local, type DeviceBuffer, type Item, type Kernel, type Queue } from 'tsmpi';

const TILE = 512;
const CASCADE_TILES = 128;
/** The distance between the elements that one work-item of the cascade adds up. */
export const CASCADE_STRIDE = 2 * TILE * CASCADE_TILES;

type Data = DeviceBuffer<Float32Array>;
type Tiled = Kernel<[source: Float32Array, sums: Float32Array, tile: Float32Array]>;

const options = { precision: 'f32', uses: () => [TILE, foldTile, CASCADE_STRIDE] } as const;

/** Adds the upper half of the tile to the lower half, again and again, and stores the sum that is left. */
const foldTile = helper(
  (item: Item, tile: Float32Array, sums: Float32Array): void => {
    const id = item.localId;
    item.barrier();
    for (let half = TILE / 2; half > 0; half >>= 1) {
      if (id < half) tile[id] += tile[id + half];
      item.barrier();
    }
    if (id === 0) sums[item.groupId] = tile[0];
  },
  { uses: () => [TILE] },
);

/** The work-items that add are scattered, so most lanes of each sub-group idle. */
const interleaved: Tiled = kernel((item, source, sums, tile) => {
  const id = item.localId;
  tile[id] = source[item.globalId];
  item.barrier();
  for (let gap = 1; gap < TILE; gap *= 2) {
    if (id % (2 * gap) === 0) tile[id] += tile[id + gap];
    item.barrier();
  }
  if (id === 0) sums[item.groupId] = tile[0];
}, options);

/** The work-items that add are neighbours, but their elements are not. */
const strided: Tiled = kernel((item, source, sums, tile) => {
  const id = item.localId;
  tile[id] = source[item.globalId];
  item.barrier();
  for (let gap = 1; gap < TILE; gap *= 2) {
    const at = 2 * gap * id;
    if (at < TILE) tile[at] += tile[at + gap];
    item.barrier();
  }
  if (id === 0) sums[item.groupId] = tile[0];
}, options);

/** Neighbours add neighbouring elements. */
const contiguous: Tiled = kernel((item, source, sums, tile) => {
  tile[item.localId] = source[item.globalId];
  foldTile(item, tile, sums);
}, options);

/** Every work-item adds once as it loads, so half as many are needed. */
const addOnLoad: Tiled = kernel((item, source, sums, tile) => {
  const at = item.groupId * 2 * TILE + item.localId;
  tile[item.localId] = source[at] + source[at + TILE];
  foldTile(item, tile, sums);
}, options);

/** A fixed number of work-items each add up many elements first. */
const cascade = kernel(
  (item, source: Float32Array, sums: Float32Array, tile: Float32Array, count: number) => {
    const id = item.localId;
    let at = item.groupId * 2 * TILE + id;
    tile[id] = 0;
    do {
      tile[id] += source[at] + source[at + TILE];
      at += CASCADE_STRIDE;
    } while (at < count);
    foldTile(item, tile, sums);
  },
  options,
);

const element = kernel((item, source: Float32Array) => source[item.globalId]);

export function sequentialSum(values: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < values.length; at++) sum += values[at];
  return sum;
}

/** For each variant, a function that sums `data` on the queue's device. */
export function variantsFor(queue: Queue, data: Data): Record<string, () => Promise<number>> {
  const tile = local(Float32Array, TILE);
  const scratch = [0, 1].map(() =>
    queue.buffer(Float32Array, Math.max(CASCADE_TILES, Math.floor(data.length / TILE))),
  );
  const sumOnHost = async (from: Data, start: number, end: number): Promise<number> =>
    sequentialSum(await from.read({ start, count: end - start }));

  /** Each pass leaves one sum for each group. What does not fill a group is added on the host. */
  const inPasses = (tiled: Tiled, perGroup: number) => async (): Promise<number> => {
    let [source, count, total] = [data, data.length, 0];
    for (let pass = 0; count >= perGroup; pass++) {
      const groups = Math.floor(count / perGroup);
      if (groups * perGroup < count) total += await sumOnHost(source, groups * perGroup, count);
      await queue.parallelFor({ global: groups * TILE, local: TILE }, tiled, source, scratch[pass % 2], tile);
      [source, count] = [scratch[pass % 2], groups];
    }
    return total + (await sumOnHost(source, 0, count));
  };

  return {
    'tiled 1': inPasses(interleaved, TILE),
    'tiled 2': inPasses(strided, TILE),
    'tiled 3': inPasses(contiguous, TILE),
    'tiled 4': inPasses(addOnLoad, 2 * TILE),
    async cascade() {
      const count = data.length - (data.length % CASCADE_STRIDE);
      const tail = await sumOnHost(data, count, data.length);
      if (count === 0) return tail;
      await queue.parallelFor(
        { global: CASCADE_TILES * TILE, local: TILE },
        cascade,
        data,
        scratch[0],
        tile,
        count,
      );
      return tail + (await sumOnHost(scratch[0], 0, CASCADE_TILES));
    },
    'queue.reduce': () => queue.reduce(data.length, 'sum', element, data),
  };
}
