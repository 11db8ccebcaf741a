// Sums that round, so that any change in the grouping of terms shows in the bits.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { seeded } from '../../../support/random.ts';
import { assertSameArray, HOMES } from './arrays.ts';

/** Prints digests, which must be the same on every path between the same ranks. */
export async function floatBits(world) {
  const random = seeded(world.rank);
  const hashes = { totals: createHash('sha1'), prefixes: createHash('sha1') };
  for (const Type of [Float32Array, Float64Array]) {
    for (const length of [5, 3001, 70_001]) {
      const data = new Type(length).map(() => (random.next() - 0.5) * 10 ** random.below(6));
      const inHeap = HOMES.alloc(Type, length);
      inHeap.set(data);
      const total = await world.allreduce(data, 'sum');
      assertSameArray(total, await world.broadcast(total), "the sum, beside rank 0's,");
      assertSameArray(await world.allreduce(inHeap, 'sum', { into: inHeap }), total, 'the sum in place');
      const reduced = await world.reduce(data, 'sum', { root: world.size - 1 });
      if (reduced) assertSameArray(reduced, total, 'reduce, beside allreduce,');
      hashes.totals.update(total);
      hashes.prefixes.update(await world.reduceScatter(data, 'sum')).update(await world.scan(data, 'sum'));
    }
  }
  const sums = await world.allgather(await world.allreduce(random.next(), 'sum'));
  assert.equal(new Set(sums).size, 1);
  for (const [name, hash] of Object.entries(hashes)) {
    const digests = await world.gather(hash.digest('hex'));
    if (digests) console.log(name, createHash('sha1').update(digests.join()).digest('hex'));
  }
}
