// Holds sort and sortByKey to the engine's own sort of all ranks' elements. Every rank makes all the input.
import assert from 'node:assert/strict';
import { init } from 'tsmpi';
import { seeded } from '../../support/random.ts';

const TYPES = [
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
];
const ODDITIES = [0, -0, NaN, Infinity, -Infinity, 5e-324, -5e-324, 2 ** 31, -(2 ** 31), 2 ** 63, -1, 1.5];

const [seed, rounds, most] = process.argv.slice(2).map(Number);
const { next, below, pick } = seeded(seed);
const world = await init();

const SHAPES = {
  equal: () => 7,
  few: () => below(3) - 1,
  rising: (i) => i,
  falling: (i) => -i,
  fractions: () => next() - 0.5,
  wide: () => (next() - 0.5) * 2 ** 33,
  skewed: () => 2 ** (next() * 62),
  mostlyEqual: () => (below(20) ? 5 : below(1e9) - 5e8),
  sentinels: () => (below(3) ? below(1000) : 2 ** 31 - 1),
  neighbours: () => 1 + below(5000) * Number.EPSILON + below(2),
  oddities: () => pick(ODDITIES),
};

function makeTyped(Type, length, shape) {
  if (shape === 'bits') {
    return new Type(Uint8Array.from({ length: length * Type.BYTES_PER_ELEMENT }, () => below(256)).buffer);
  }
  const toBigInt = (value) =>
    Number.isFinite(value) ? BigInt(Math.trunc(value)) : (1n << 62n) + BigInt(below(99));
  return Type.from({ length }, (_, i) =>
    Type.name.startsWith('Big') ? toBigInt(SHAPES[shape](i)) : SHAPES[shape](i),
  );
}

/** The order of `TypedArray.prototype.sort`. */
function numeric(a, b) {
  if (Number.isNaN(a) || Number.isNaN(b)) return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
  if (a === 0 && b === 0) return Number(Object.is(b, -0)) - Number(Object.is(a, -0));
  return a < b ? -1 : Number(a > b);
}

function assertSame(actual, expected, label) {
  assert.equal(actual.constructor, expected.constructor, label);
  assert.equal(actual.length, expected.length, label);
  if (Array.isArray(expected)) assert.deepEqual(actual, expected, label);
  else
    assert.equal(
      expected.findIndex((value, i) => !Object.is(value, actual[i])),
      -1,
      label,
    );
}

for (let round = 0; round < rounds; round++) {
  const scale = pick([0, 1, 3, 40, 700, most, most]);
  const lengths = Array.from({ length: world.size }, () => pick([0, scale, scale, below(scale + 1)]));
  const sum = (count) => lengths.slice(0, count).reduce((a, b) => a + b, 0);
  const mine = (all) => all.slice(sum(world.rank), sum(world.rank + 1));
  const total = sum(world.size);
  const shape = pick(['bits', 'bits', ...Object.keys(SHAPES)]);
  const typed = makeTyped(TYPES[round % TYPES.length], total, shape);
  const form = total > 20000 ? 'typed' : pick(['typed', 'typed', 'typed', 'array', 'strings']);
  const keys = form === 'typed' ? typed : Array.from(typed, form === 'strings' ? String : (key) => key);
  const label = `round ${round}: ${form} ${typed.constructor.name}, ${shape}, lengths ${lengths.join()}`;
  const order = Array.from(keys, (_, i) => i).sort((a, b) => numeric(keys[a], keys[b]));
  const inOrder = (all) => mine(all.map((_, i) => all[order[i]]));

  // A view that starts inside its buffer.
  const given = form === 'typed' ? keys.slice().subarray(sum(world.rank), sum(world.rank + 1)) : mine(keys);
  assertSame(await world.sort(given), inOrder(keys), label);

  const values = below(4)
    ? makeTyped(pick(TYPES), total, 'rising')
    : order.map((_, i) => (i % 2 ? [i] : `${i}`));
  const givenValues = mine(values);
  const sorted = await world.sortByKey(given, givenValues);
  assertSame(sorted.keys, inOrder(keys), label);
  assertSame(sorted.values, inOrder(values), label);
  assertSame(given, mine(keys), label);
  assertSame(givenValues, mine(values), label);

  if (total > 20000) continue;
  const descending = (a, b) => numeric(b, a);
  assertSame(await world.sort(given, { compare: descending }), mine(keys.toSorted(descending)), label);
  const records = Array.from(keys, (key, i) => (i % 50 === 49 ? undefined : { key, i }));
  const compare = (a, b) => numeric(a.key, b.key);
  assertSame(await world.sort(mine(records), { compare }), mine(records.toSorted(compare)), label);
}
if (world.rank === 0) console.log('ok');
