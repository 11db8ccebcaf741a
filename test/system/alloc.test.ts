import { setImmediate } from 'node:timers/promises';
import t from 'tap';
import { alloc, free, heapOffset } from '../../system/alloc.ts';
import { RangeAllocator } from '../../system/ranges.ts';
import { launch } from '../support/launch.ts';
import { seeded } from '../support/random.ts';

const GiB = 2 ** 30;

await t.test('ranges never overlap, and join again', async (t) => {
  const random = seeded(1);
  const ranges = new RangeAllocator(0, 4096);
  const owners = new Uint8Array(4096);
  const held = [];
  let overlaps = 0;
  for (let step = 0; step < 5000; step++) {
    const length = 1 + random.below(200);
    const start = ranges.take(length);
    if (start >= 0) {
      if (owners.subarray(start, start + length).includes(1)) overlaps++;
      owners.fill(1, start, start + length);
      held.push([start, length]);
    }
    if (start < 0 || random.below(3) === 0) {
      const [[from, count]] = held.splice(random.below(held.length), 1);
      owners.fill(0, from, from + count);
      ranges.giveBack(from, count);
    }
  }
  for (const [from, count] of held) ranges.giveBack(from, count);
  t.equal(overlaps, 0);
  t.equal(ranges.take(4096), 0);
});

await t.test('a stale view never reaches reused memory', async (t) => {
  for (let round = 0; round < 3; round++) {
    const old = alloc(Uint8Array, 3 * GiB);
    const stale = old.subarray(0, 8);
    free(old);
    stale.fill(7);
    t.throws(() => heapOffset(stale), /already passed to free/);
    const next = alloc(Float64Array, (3 * GiB) / 8);
    stale[0] = 9;
    t.equal(next[0], 0);
    free(next);
  }
});

await t.test('dropped arrays are reclaimed and come back as zeros', async (t) => {
  let dirty = 0;
  for (let round = 0; round < 100; round++) {
    const array = alloc(Int32Array, GiB / 32);
    dirty += array[0] + array[array.length - 1];
    array[0] = array[array.length - 1] = 1;
    await setImmediate();
  }
  t.equal(dirty, 0);
});

await t.test('misuse is named', async (t) => {
  t.throws(() => alloc(Float32Array, 2 * GiB), /call free\(\)/);
  t.throws(() => alloc(Float32Array, 1.5), /whole number, not 1.5/);
  t.throws(() => alloc(Array, 1), /typed array class/);
  t.throws(() => free(new Int8Array(4)), /not an array from alloc/);
  t.throws(() => free(alloc(Int8Array, 4).subarray(1)), /only a part/);
  t.same(alloc(Int8Array, 0), new Int8Array(0));
});

await t.test('in a job, whose heaps are shared', async (t) => {
  t.same(await launch(['-n', 2, 'test/system/programs/shared-heap.ts']), {
    status: 0,
    stdout: '',
    stderr: '',
  });
});
