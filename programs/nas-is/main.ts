// NAS IS, the integer sort benchmark: ten times over, two keys change and all are ranked again.
import { createQueue, init, kernel } from 'tsmpi';
import { conclude, MODULUS, MULTIPLIER, multiply, readClass, skipAhead } from '../nas.ts';

const SEED = 314159265;
const ITERATIONS = 10;
const DRAWS_PER_KEY = 4;
/** In iteration `i`, `ranks(i)` keys are smaller than those at `places`. */
const CLASSES = {
  S: {
    length: 2 ** 16,
    limit: 2 ** 11,
    places: [48427, 17148, 23627, 62548, 4431],
    ranks: (i: number) => [i, 18 + i, 346 + i, 64917 - i, 65463 - i],
  },
  W: {
    length: 2 ** 20,
    limit: 2 ** 16,
    places: [357773, 934767, 875723, 898999, 404505],
    ranks: (i: number) => [1249 + i - 2, 11698 + i - 2, 1039987 - i, 1043896 - i, 1048018 - i],
  },
};

const generate = kernel(
  (item, keys: Int32Array, first: number, limit: number) => {
    let state = skipAhead(SEED, DRAWS_PER_KEY * (first + item.globalId));
    let total = 0;
    for (let draw = 0; draw < DRAWS_PER_KEY; draw++) {
      state = multiply(state, MULTIPLIER);
      total += state / MODULUS;
    }
    keys[item.globalId] = (limit / DRAWS_PER_KEY) * total;
  },
  { uses: () => [SEED, DRAWS_PER_KEY, MULTIPLIER, MODULUS, multiply, skipAhead] },
);

const world = await init();
const name = await readClass(world, 'nas-is', 'Runs and verifies IS of the NAS Parallel Benchmarks.');
const { length, limit, places, ranks } = CLASSES[name];
const queue = await createQueue();
const { start, count } = world.block(length);
const keys = new Int32Array(count);
await queue.parallelFor(count, generate, keys, start, limit);
if (world.rank === 0)
  console.log(`NAS IS class ${name}: ${length} keys below ${limit}, ${ITERATIONS} iterations`);

const faults: string[] = [];
// As the benchmark prescribes, one sort is not timed.
let sorted = await world.sort(keys);
const began = world.time();
for (let i = 1; i <= ITERATIONS; i++) {
  setKey(i, i);
  setKey(i + ITERATIONS, limit - i);
  sorted = await world.sort(keys);
  const tested = await world.allreduce(
    Int32Array.from(places, (place) => keys[place - start] ?? 0),
    'sum',
  );
  const found = await world.allreduce(
    tested.map((key) => countSmaller(sorted, key)),
    'sum',
  );
  if (found.join() !== ranks(i).join())
    faults.push(`iteration ${i} gave the ranks ${found.join()}, not ${ranks(i).join()}`);
}
const seconds = world.time() - began;
if (!(await isSortOf(keys, sorted))) faults.push('the last sort is not the keys in order');
conclude(world, ITERATIONS * length, seconds, faults);

function setKey(place: number, key: number): void {
  if (place >= start && place < start + count) keys[place - start] = key;
}

function countSmaller(ascending: Int32Array, key: number): number {
  let low = 0;
  for (let high = ascending.length; low < high;) {
    const middle = (low + high) >> 1;
    if (ascending[middle] < key) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Whether, over all ranks, `result` rises and holds each key as often as `given` does. */
async function isSortOf(given: Int32Array, result: Int32Array): Promise<boolean> {
  const surplus = new Int32Array(limit);
  for (const key of given) surplus[key]--;
  for (const key of result) surplus[key]++;
  const before = (await world.exscan(result.at(-1) ?? 0, 'max')) ?? 0;
  const rises = result.every((key, i) => key >= (i > 0 ? result[i - 1] : before));
  const balanced = (await world.allreduce(surplus, 'sum')).every((extra) => extra === 0);
  return world.allreduce(rises && balanced, 'all');
}
