// Holds the parallel k-means to the sequential one, for shapes on both sides of each switch in its method.
import assert from 'node:assert/strict';
import { alloc, createQueue, init } from 'tsmpi';
import { cluster } from '../../../programs/kmeans/lloyd.ts';
import { placePoints } from '../../../programs/kmeans/points.ts';
import { clusterSequentially } from '../../../programs/kmeans/reference.ts';
import { firstRows, kMeansPlusPlus } from '../../../programs/kmeans/seeding.ts';
import { seeded } from '../../support/random.ts';

const { next, below } = seeded(3);
const DRAWS = {
  uniform: next,
  // Many points are exactly as far from two centres, and many centres start in the same place.
  lattice: () => below(4),
  clouds: (row, axis) => 10 * Math.sin((row % 23) * (axis + 1)) + next(),
  far: () => 1e9 + next(),
};

const world = await init();
const queue = await createQueue();

for (const [draw, rows, dims, k, Type = Float64Array] of [
  ['uniform', 1001, 1, 7],
  ['lattice', 500, 3, 9],
  ['clouds', 3001, 2, 20, Float32Array],
  ['uniform', 3001, 2, 150],
  ['lattice', 700, 5, 40],
  ['clouds', 2000, 19, 37],
  ['clouds', 1000, 33, 17, Float32Array],
  ['far', 1500, 7, 48],
  ['uniform', 50, 17, 1],
  // Many centres; too few points to measure gaps; fewer points than centres; a point too long for a private array.
  ['uniform', 8500, 1, 2100],
  ['uniform', 90, 4, 50],
  ['uniform', 2, 3, 70],
  ['uniform', 12, 40_000, 3],
] as const) {
  const name = `${draw} ${rows} × ${dims}, k = ${k}, ${Type.name}`;
  const all = Type.from({ length: rows * dims }, (_, i) => DRAWS[draw](Math.floor(i / dims), i % dims));
  const { start, count } = world.block(rows);
  const mine = alloc(Type, count * dims);
  mine.set(all.subarray(start * dims, (start + count) * dims));
  const points = await placePoints(world, queue, Type, dims, [mine]);
  const centres =
    draw === 'clouds' ? await kMeansPlusPlus(points, k, 1, () => {}) : await firstRows(points, k);
  const actual = await cluster(points, centres, 12);
  if (world.rank > 0) continue;

  const expected = clusterSequentially(all, dims, centres, 12);
  const tolerance = draw === 'far' || Type === Float32Array ? 1e-5 : 1e-12;
  assert.deepEqual([name, actual.sizes, actual.iterations], [name, expected.sizes, expected.iterations]);
  assert(Math.abs(actual.inertia - expected.inertia) <= tolerance * expected.inertia, name);
  assert(
    actual.centres.every((value, i) => Math.abs(value - expected.centres[i]) <= tolerance),
    name,
  );
}
if (world.rank === 0) console.log('ok');
