// The sorts through the communicator, beside other collectives in flight.
import assert from 'node:assert/strict';
import { ARRAY_TYPES, assertSameArray, COMBINE, joined, range, sample } from './arrays.ts';

export async function sorting(world, random, effort) {
  const { rank, size } = world;
  for (let round = 0; round < effort * 6; round++) {
    const Type = random.pick(ARRAY_TYPES);
    const lengths = range(size, () => random.pick([0, 1, random.below(50), random.below(6000 / size)]));
    const start = lengths.slice(0, rank).reduce(COMBINE.sum, 0);
    const own = (all) => all.slice(start, start + lengths[rank]);
    const keys = joined(
      Type,
      lengths.map((length) => sample(Type, length, random.below(1000))),
    );
    const rows = range(keys.length, (id) => ({ key: random.below(9), id }));
    const compare = (a, b) => b.key - a.key;
    const given = own(keys);
    const [sorted, count, byCompare, byKey] = await Promise.all([
      world.sort(given),
      world.allreduce(1, 'sum'),
      world.sort(own(rows), { compare }),
      world.sortByKey(
        Int32Array.from(own(rows), ({ key }) => -key),
        own(rows),
      ),
    ]);
    assertSameArray(sorted, own(keys.toSorted()), 'the sorted slice');
    assertSameArray(given, own(keys), 'the input');
    const stable = own(rows.toSorted(compare));
    assert.deepEqual([count, byCompare], [size, stable]);
    assert.deepEqual(byKey, { keys: Int32Array.from(stable, ({ key }) => -key), values: stable });
  }
}
