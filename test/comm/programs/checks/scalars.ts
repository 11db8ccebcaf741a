// Reductions of single values, and operators that are functions.
import assert from 'node:assert/strict';
import { COMBINE, range } from './arrays.ts';

const onBits = (op) => (a, b) => Number(COMBINE[op](BigInt(a), BigInt(b)));
const locating = (beats) => (a, b) =>
  beats(b.value, a.value) || (b.value === a.value && b.index < a.index) ? b : a;
const multiply = ([a, b, c, d], [e, f, g, h]) =>
  [a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h].map((entry) => entry % 10007);
const append = (a, b) => (a.push(...b), a);
const concatenate = (a, b) => Int16Array.of(...a, ...b);

/** The operator, its oracle, and a maker of values. */
const KINDS = [
  ['sum', COMBINE.sum, (random) => random.below(2 ** 40) / 4 - 2 ** 30],
  ['product', COMBINE.product, (random) => random.pick([1024, -2, 0.5, 1])],
  ...['min', 'max'].map((op) => [op, COMBINE[op], (random) => random.pick([0, -0, 0, -0, 1.5, -3, NaN])]),
  ...['and', 'or', 'xor'].map((op) => [op, onBits(op), (random) => random.below(2 ** 32) * 4099 - 2 ** 40]),
  ...['sum', 'product', 'min', 'max', 'and', 'or', 'xor'].map((op) => [
    op,
    COMBINE[op],
    (random) => BigInt(random.below(2 ** 32) - 2 ** 31) ** 3n,
  ]),
  ['all', COMBINE.all, (random) => random.pick([2, -1, 0.5, 7, 0])],
  ['any', COMBINE.any, (random) => random.pick([0, 0, 0, NaN, 7])],
  ['all', (a, b) => a && b, (random) => random.below(6) > 0],
  ['any', (a, b) => a || b, (random) => random.below(6) === 0],
  ['minloc', locating((a, b) => a < b), (random) => ({ value: random.below(3), index: random.below(99) })],
  ['maxloc', locating((a, b) => a > b), (random) => ({ value: random.below(3), index: random.below(99) })],
  [COMBINE.sum, COMBINE.sum, (random) => `<${random.below(100)}>`.repeat(random.pick([1, 1, 1, 1, 3000]))],
  [multiply, multiply, (random) => range(4, () => random.below(100))],
  [append, (a, b) => a.concat(b), (random) => range(random.below(3), () => random.below(100))],
  [concatenate, concatenate, (random) => Int16Array.from(range(random.below(4), () => random.below(100)))],
];

export async function scalars(world, random, effort) {
  const reversed = await world.split(0, -world.rank);
  for (let round = 0; round < effort * 2 * KINDS.length; round++) {
    const comm = random.pick([world, reversed]);
    const { rank, size } = comm;
    const [op, combine, make] = KINDS[round % KINDS.length];
    const inputs = range(size, () => make(random));
    const isLogical = op === 'all' || op === 'any';
    const upTo = (count) =>
      inputs.slice(1, count).reduce(combine, isLogical ? combine(inputs[0], inputs[0]) : inputs[0]);
    const root = random.below(size);
    const own = structuredClone(inputs[rank]);
    const results = await Promise.all([
      comm.allreduce(own, op),
      comm.reduce(own, op, { root }),
      comm.scan(own, op),
      comm.exscan(own, op),
    ]);
    const expected = [
      upTo(size),
      rank === root ? upTo(size) : undefined,
      upTo(rank + 1),
      rank > 0 ? upTo(rank) : undefined,
    ];
    assert.deepEqual({ op, results, own }, { op, results: expected, own: inputs[rank] });
    assert.ok(typeof own !== 'object' || !results.includes(own), 'a result aliases nothing');
  }
}
