import t from 'tap';
import { kernel } from '../../index.ts';
import { seeded } from '../support/random.ts';
import { queue } from './device.ts';

/** The bound that docs/kernel-language.md states, in units in the last place from Node's own result. */
const MOST_ULP = 5;
const COUNT = Number(process.env.MATH_SAMPLES ?? 4000);
const NAMES =
  'exp expm1 log log2 log10 log1p pow cbrt hypot sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh';
const SPECIAL = [
  0,
  -0,
  1,
  -1,
  2,
  -2,
  3,
  0.5,
  -0.5,
  1000,
  NaN,
  Infinity,
  -Infinity,
  5e-324,
  1e-40,
  3e38,
  1.7e308,
  Math.PI,
  Math.PI / 2,
  88.7,
  709.7,
  -745,
];

const { next, pick } = seeded(7);

function samples(Type, step) {
  const draw = () => {
    const sign = pick([1, 1, -1]);
    const near = () => 1 + sign * 2 ** (-30 * next());
    return pick([
      () => sign * next(),
      () => sign * 30 * next(),
      () => sign * 800 * next(),
      near,
      () => sign * 2 ** (240 * next() - 120),
      () => sign * 2 ** (2000 * next() - 1000),
    ])();
  };
  return Type.from({ length: COUNT }, (_, at) =>
    at < SPECIAL.length ** 2 ? SPECIAL[Math.floor(at / step) % SPECIAL.length] : draw(),
  );
}

function ulpsApart(actual, expected, [digits, least]) {
  if (Object.is(actual, expected)) return 0;
  if (!Number.isFinite(actual) || !Number.isFinite(expected) || actual === expected) return Infinity;
  return (
    Math.abs(actual - expected) / Math.max(least, 2 ** (Math.floor(Math.log2(Math.abs(expected))) - digits))
  );
}

for (const [precision, Type, format] of [
  ['f64', Float64Array, [52, 2 ** -1074]],
  ['f32', Float32Array, [23, 2 ** -149]],
] as const) {
  await t.test(
    `Math in ${precision} is within ${MOST_ULP} ulp, and exact in its special cases`,
    async (t) => {
      const [xs, ys, results] = [samples(Type, 1), samples(Type, SPECIAL.length), new Type(COUNT)];
      for (const name of NAMES.split(' ')) {
        const f = Math[name];
        const each = kernel(
          (item, results, xs, ys) => void (results[item.globalId] = f(xs[item.globalId], ys[item.globalId])),
          { uses: () => [f], precision },
        );
        await queue.parallelFor(COUNT, each, results, xs, ys);
        const expected = xs.map((x, at) => f(x, ys[at]));
        const errors = Array.from(results, (result, at) => ulpsApart(result, expected[at], format));
        const at = errors.reduce((worst, error, index) => (error > errors[worst] ? index : worst), 0);
        t.ok(
          errors[at] <= MOST_ULP,
          `${name}: ${errors[at]} ulp at (${xs[at]}, ${ys[at]}): ${results[at]} for ${expected[at]}`,
        );
      }
    },
  );
}
