// Lays the centres out for a search with a centre in each SIMD lane. A tile holds 16 centres, axis by axis,
// and a group is one or more tiles of centres that lie near each other.
import { helper } from 'tsmpi';
import type { Coordinates, Points } from './points.ts';

/** The lanes of a sub-group. */
export const LANES = 16;

export type Tiling = ReturnType<typeof createTiling>;

export function createTiling({ queue, Type, dims }: Points, k: number, mostGroups: number) {
  const tilesPerGroup = Math.ceil(k / LANES / mostGroups);
  const groupSize = tilesPerGroup * LANES;
  const groups = Math.ceil(k / groupSize);
  // Spare lanes hold a centre numbered `k`, infinitely far away.
  const tiles = new Type(groups * groupSize * dims).fill(Infinity);
  const members = new Int32Array(groups * groupSize).map((_, slot) => Math.min(slot, k));
  const homes = new Int32Array(k);
  const onDevice = { tiles: queue.buffer(tiles), members: queue.buffer(members), homes: queue.buffer(homes) };

  /** Splits the members from one group to another along their widest axis, as a k-d tree does. */
  function split(centres: Coordinates, first: number, end: number): void {
    if (end - first < 2) return;
    const part = members.subarray(first * groupSize, Math.min(k, end * groupSize));
    const axis = widestAxis(centres, part, dims);
    part.sort((a, b) => centres[a * dims + axis] - centres[b * dims + axis]);
    split(centres, first, (first + end) >> 1);
    split(centres, (first + end) >> 1, end);
  }

  return {
    /** `members` has the centre in each lane of each tile, and `homes` the group of each centre. */
    ...onDevice,
    groups,
    tilesPerGroup,
    groupOf: (centre: number): number => homes[centre],

    /** Groups that are kept while their centres move make the search slower, never wrong. */
    async place(centres: Coordinates, regroup: boolean): Promise<void> {
      if (regroup) split(centres, 0, groups);
      for (let slot = 0; slot < k; slot++) {
        const centre = members[slot];
        const at = (slot - (slot % LANES)) * dims + (slot % LANES);
        for (let axis = 0; axis < dims; axis++) tiles[at + axis * LANES] = centres[centre * dims + axis];
        homes[centre] = slot / groupSize;
      }
      await onDevice.tiles.write(tiles);
      await onDevice.members.write(members);
      await onDevice.homes.write(homes);
    },

    /** The squared distance from a row to the centre in one lane of a tile. */
    measure: helper(
      (all: Coordinates, row: number, tiles: Coordinates, tile: number, lane: number) => {
        const point = Math.imul(row, dims);
        const at = Math.imul(tile, dims * LANES) + lane;
        let total = 0;
        const square = (axis: number): number => {
          const difference = tiles[(at + axis * LANES) | 0] - all[(point + axis) | 0];
          return difference * difference;
        };
        let axis = 0;
        while (axis + 4 <= dims) {
          total = total + square(axis) + square(axis + 1) + square(axis + 2) + square(axis + 3);
          axis += 4;
        }
        for (let i = dims & ~3; i < dims; i++) total += square(i);
        return total;
      },
      { uses: () => [dims, LANES] },
    ),
  };
}

function widestAxis(centres: Coordinates, members: Int32Array, dims: number): number {
  let widest = 0;
  let mostWidth = 0;
  for (let axis = 0; axis < dims; axis++) {
    let least = Infinity;
    let most = -Infinity;
    for (let i = 0; i < members.length; i++) {
      least = Math.min(least, centres[members[i] * dims + axis]);
      most = Math.max(most, centres[members[i] * dims + axis]);
    }
    if (most - least > mostWidth) [widest, mostWidth] = [axis, most - least];
  }
  return widest;
}
