// The task farm: each item is done once, and the results come in order.
import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { range, sample } from './arrays.ts';

const reused = new Int32Array(1);

/** An item from its index, the task, and its result as the root should see it. */
const TASKS = [
  [(index) => index, (item) => item * item],
  [(index) => ({ index }), ({ index }) => (index % 2 ? undefined : new Map([[index, 1n]]))],
  [(index) => sample(Float32Array, (index % 3) * 20_000, index), (item) => item.toReversed()],
  [(index) => index, (item) => setTimeout(item % 3, -item), (item) => -item],
  [(index) => index, (item) => reused.fill(item), (item) => Int32Array.of(item)],
];

export async function farm(world, random) {
  for (const [makeItem, task, oracle = task] of TASKS) {
    const root = random.below(world.size);
    const items = range(random.pick([0, 1, world.size + 1, 30, 30]), makeItem);
    const isRoot = world.rank === root;
    let done = 0;
    const [results, size] = await Promise.all([
      world.map(isRoot ? items : undefined, (item) => (done++, task(item)), { root }),
      world.allreduce(1, 'sum'),
    ]);
    assert.deepEqual(results, isRoot ? items.map((item) => oracle(item)) : undefined);
    assert.deepEqual([size, await world.allreduce(done, 'sum')], [world.size, items.length]);
  }
  const kept = await world.map([1, 2, 3], (item) => reused.fill(item));
  if (kept) assert.deepEqual(kept, [Int32Array.of(1), Int32Array.of(2), Int32Array.of(3)]);
}
