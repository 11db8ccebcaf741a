// The iterations of the kmeans program, from the first k points. A whole run includes compiling its kernels.
import { alloc, createQueue, init } from 'tsmpi';
import { cluster } from '../../programs/kmeans/lloyd.ts';
import { placePoints, type Coordinates } from '../../programs/kmeans/points.ts';
import { firstRows } from '../../programs/kmeans/seeding.ts';
import { median, serve } from '../workers/worker.ts';
import { readInto, TYPES } from './read.ts';

interface Input {
  file: string;
  shape: string;
  type: 'float32' | 'float64';
  rows: number;
  dims: number;
  k: number;
  iterations: number;
  /** Gives the time of one iteration after the first, instead of the whole run's. */
  each: boolean;
}

const world = await init();
const queue = await createQueue();

await serve<Input>(async ({ file, shape, type, rows, dims, k, iterations, each, budget }) => {
  const { start, count } = world.block(rows);
  const mine = readInto(alloc<Coordinates>(TYPES[type], count * dims), file, start * dims);
  const points = await placePoints(world, queue, TYPES[type], dims, [mine]);
  const centres = await firstRows(points, k);
  const samples: number[] = [];
  let inertia = 0;
  for (let spent = 0; samples.length < 3 || spent < budget;) {
    const ends: number[] = [];
    const began = world.time();
    ({ inertia } = await cluster(points, centres, iterations, () => ends.push(world.time())));
    const whole = await world.allreduce(world.time() - began, 'max');
    samples.push(each ? (ends.at(-1)! - ends[0]) / (ends.length - 1) : whole);
    spent += whole;
  }
  // Clustered data can leave a cluster empty later on, and scikit-learn then moves its centre.
  if (shape === 'clustered') ({ inertia } = await cluster(points, centres, 1));
  return { value: median(samples), check: inertia };
}, world.rank === 0);
