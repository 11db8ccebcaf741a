import t from 'tap';
import { alloc } from '../../index.ts';
import { loadElementwise } from '../../kernels/library/elementwise.ts';
import { heapOffset } from '../../system/alloc.ts';
import { ARRAY_TYPES } from '../../system/typed-array.ts';
import { seeded } from '../support/random.ts';

const ORACLES = {
  sum: (a, b) => a + b,
  product: (a, b, isFloat) => (isFloat ? a * b : Math.imul(a, b)),
  min: (a, b) => Math.min(a, b),
  max: (a, b) => Math.max(a, b),
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  all: (a, b) => Number(Boolean(a && b)),
  any: (a, b) => Number(Boolean(a || b)),
};

const loopFor = await loadElementwise();
const { next, pick } = seeded(1);

for (const Type of ARRAY_TYPES.filter(({ name }) => !name.startsWith('Big'))) {
  await t.test(`element-wise reductions of ${Type.name}`, async (t) => {
    for (const [op, oracle] of Object.entries(ORACLES)) {
      const count = 211;
      const [a, b] = [0, 1].map(() => alloc(Type, count + 1));
      for (const array of [a, b]) {
        array.forEach(
          (_, at) => (array[at] = pick([0, -0, NaN, 9 * next(), 300 * next(), 1e10 * (next() - 0.5)])),
        );
      }
      const isWhole = /Int|Uint\d+Array/.test(Type.name);
      const expected = a.map((value, at) => (at < count ? oracle(value, b[at], !isWhole) : value));
      loopFor(op, Type)(heapOffset(a), heapOffset(a), heapOffset(b), count);
      t.equal(
        a.findIndex((value, at) => !Object.is(value, expected[at])),
        -1,
        op,
      );
    }
  });
}
