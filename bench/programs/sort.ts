// world.sort and world.sortByKey; or, on one rank with `engine`, TypedArray.prototype.sort.
import { init, type TypedArray } from 'tsmpi';
import { median, serve } from '../workers/worker.ts';
import { readInto, TYPES, type TypeName } from './read.ts';

const CHECKED = 16;
const WARM_UPS = 2;
const LEAST_CALLS = 5;

interface Input {
  file: string;
  type: TypeName;
  rows: number;
  /** Carry each key's index along. */
  byKey?: boolean;
  engine?: boolean;
}

const world = await init();

await serve<Input>(async ({ file, type, rows, byKey, engine, budget }) => {
  const { start, count } = world.block(rows);
  const keys: TypedArray = readInto(new TYPES[type](count), file, start);
  const indices = new Int32Array(byKey ? count : 0).map((_, i) => start + i);
  const sort = async () => (byKey ? (await world.sortByKey(keys, indices)).values : world.sort(keys));
  for (let i = 0; i < WARM_UPS && !engine; i++) await sort();
  let sorted = keys;
  const samples: number[] = [];
  for (
    let spent = 0;
    samples.length < (engine ? 1 : LEAST_CALLS) || spent < 4 * budget;
    spent += samples.at(-1)!
  ) {
    // The engine sorts in place, and its copy is not timed.
    if (engine) sorted = keys.slice();
    await world.barrier();
    const before = world.time();
    if (engine) sorted.sort();
    else sorted = await sort();
    samples.push(await world.allreduce(world.time() - before, 'max'));
  }
  const picked = Float64Array.from({ length: CHECKED }, (_, i) =>
    Number(sorted[Math.floor((i * (rows - 1)) / (CHECKED - 1)) - start] ?? 0),
  );
  return { value: median(samples), check: [...(await world.allreduce(picked, 'sum'))] };
}, world.rank === 0);
