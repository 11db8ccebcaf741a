// What alloc and free promise, in a heap that peers have mapped.
import assert from 'node:assert/strict';
import { alloc, free, init } from 'tsmpi';

const MiB = 2 ** 20;
const LENGTH = 100_000;
const isAll = (array, value) => array.every((element) => element === value);

// An array from before `init` keeps its elements, and peers see them.
const early = alloc(Int32Array, LENGTH).fill(3);
const world = await init();
assert.ok(isAll(await world.allreduce(early, 'sum'), 3 * world.size));

// Memory comes back as zeros, even where a peer wrote, and an old view never reaches it.
for (const length of [7, LENGTH, 8 * LENGTH]) {
  for (let round = 0; round < 5; round++) {
    const old = alloc(Int32Array, length);
    const stale = old.subarray(1);
    await world.broadcast(old.fill(9), { into: old });
    free(old);
    const next = alloc(Int32Array, length);
    stale.fill(5);
    assert.ok(isAll(await world.allreduce(next, 'or'), 0));
  }
}

// Untouched pages cost nothing, and `free` gives the touched ones back at once.
const rss = () => process.memoryUsage.rss();
const atFirst = rss();
const large = alloc(Uint8Array, 1024 * MiB);
assert.ok(rss() - atFirst < 32 * MiB);
large.fill(1, 0, 128 * MiB);
assert.ok(rss() - atFirst > 96 * MiB);
free(large);
assert.ok(rss() - atFirst < 32 * MiB);

// Loops that make more than the heap holds: by freeing, with no turn of the event loop, and by dropping.
for (let round = 0; round < 6; round++) free(alloc(Uint8Array, 1024 * MiB));
for (let round = 0; round < 40; round++) {
  const shared = await world.sharedArray(Uint8Array, world.size * 128 * MiB);
  assert.equal(await shared.fetchAdd(world.rank, 1), 0);
}

// A full heap is an error that leaves it usable.
const held = [];
assert.throws(() => {
  for (;;) held.push(alloc(Uint8Array, 256 * MiB));
}, /call free\(\)/);
free(held.pop());
assert.equal(alloc(Uint8Array, 256 * MiB).at(-1), 0);
assert.ok(isAll(early, 3));
