// Circular functions and their inverses, in the kernel language. The coefficients are Chebyshev fits.
import { helper } from '../kernel.ts';
import { exponent, nearest, pow2 } from './intrinsics.ts';
import { evenAndOdd, horner, isNegative, odd } from './numerics.ts';

/** The digits of 2 / π in base 2²⁴, after four zeros. */
const TWO_OVER_PI = Float64Array.of(
  0,
  0,
  0,
  0,
  10680707,
  7228996,
  1387004,
  2578385,
  16069853,
  12639074,
  9804092,
  4427841,
  16666979,
  11263675,
  12935607,
  2387514,
  4345298,
  14681673,
  3074569,
  13734428,
  16653803,
  1880361,
  10960616,
  8533493,
  3062596,
  8710556,
  7349940,
  6258241,
  3772886,
  3769171,
  3798172,
  8675211,
  12450088,
  3874808,
  9961438,
  366607,
  15675153,
  9132554,
  7151469,
  3571407,
  2607881,
  12013382,
  4155038,
  6285869,
  7677882,
  13102053,
  15825725,
  473591,
  9065106,
  15363067,
  6271263,
  9264392,
  5636912,
);

/** `[k, r]`, where a large, finite f64 is k π / 2 + r, and k is right modulo 4 (Payne and Hanek). */
const reduceLarge = helper(
  (x: number): number[] => {
    const base = 2 ** 24;
    const place = Math.floor(exponent(Math.abs(x)) / 24);
    const scaled = x * pow2(-24 * place);
    const x0 = nearest(scaled);
    const rest1 = (scaled - x0) * base;
    const x1 = nearest(rest1);
    const rest2 = (rest1 - x1) * base;
    const x2 = nearest(rest2);
    const x3 = (rest2 - x2) * base;
    // Long multiplication, from the last column that matters to that of the units.
    let [d0, d1, d2, carry, fraction, digit, column] = [0, 0, 0, 0, 0, 0, 10];
    while (column >= 0) {
      const d3 = TWO_OVER_PI[(place + column--) | 0];
      const sum = x0 * d0 + x1 * d1 + x2 * d2 + x3 * d3 + carry;
      fraction = (fraction + digit) / base;
      carry = nearest(sum / base);
      digit = sum - carry * base;
      [d0, d1, d2] = [d1, d2, d3];
    }
    return [digit - 4 * nearest(digit / 4), fraction * (Math.PI / 2)];
  },
  { uses: () => [exponent, nearest, pow2, TWO_OVER_PI] },
);

/** `[k, r]`, where `x` is k π / 2 + r. Below `limit`, the products of k with the first `parts` of π / 2 are exact. */
const reduce = helper(
  (x: number, limit: number, parts: number[], round: (x: number) => number): number[] => {
    let k = nearest(x * (2 / Math.PI)) + 0;
    let r = x - k * parts[0] - k * parts[1] - k * parts[2] - k * parts[3];
    if (Math.abs(x) > limit && Math.abs(x) < Infinity) {
      const [quadrant, angle] = reduceLarge(Number(x));
      k = round(quadrant);
      r = round(angle);
    }
    return [k, r];
  },
  { uses: () => [nearest, reduceLarge] },
);

/** `[k, sin r, cos r]`, where `x` is k π / 2 + r. */
const circle = helper(
  (x: number): number[] => {
    const parts = [1.5707963267341256, 6.077100506303966e-11, 2.0222662487111665e-21, 8.4784276603689e-32];
    const [k, r] = reduce(x, 1e6, parts, (wide) => wide);
    const z = r * r;
    const sine = evenAndOdd(
      z,
      [-0.16666666666666666, -0.00019841269836385435, -2.5051092308431318e-8],
      [0.0083333333333307, 2.7557315910939e-6, 1.5915309183057952e-10],
    );
    const cosine = evenAndOdd(
      z,
      [0.041666666666666664, 2.480158729853226e-5, 2.0876121534608454e-9],
      [-0.0013888888888887241, -2.7557317151858866e-7, -1.1380868171449914e-11],
    );
    return [k, r * (1 + z * sine), 1 + z * (z * cosine - 0.5)];
  },
  { uses: () => [reduce, evenAndOdd] },
);

const circleSingle = helper(
  (x: number): number[] => {
    const parts = [1.5703125, 0.0004837512969970703, 7.549533620476723e-8, 2.563344151594519e-12];
    const [k, r] = reduce(x, 6000, parts, Math.fround);
    const z = r * r;
    const sine = horner(z, [-0.16666664539365847, 0.008332724613783694, -0.000195828306788358]);
    const cosine = horner(z, [-0.5, 0.04166666453632113, -0.0013888279330556918, 2.4542871110870263e-5]);
    return [k, r * (1 + z * sine), 1 + z * cosine];
  },
  { uses: () => [reduce, horner] },
);

/** The sine, after some more quarter turns. */
function turned([k, sine, cosine]: number[], quarters: number): number {
  const half = (k + quarters) * 0.5;
  const value = Math.floor(half) === half ? sine : cosine;
  return half * 0.5 - Math.floor(half * 0.5) < 0.5 ? value : -value;
}

function ratio([k, sine, cosine]: number[]): number {
  const even = Math.floor(k * 0.5) === k * 0.5;
  return (even ? sine : -cosine) / (even ? cosine : sine);
}

export const sin = helper((x: number) => turned(circle(x), 0), { uses: () => [turned, circle] });
export const cos = helper((x: number) => turned(circle(x), 1), { uses: () => [turned, circle] });
export const tan = helper((x: number) => ratio(circle(x)), { uses: () => [ratio, circle] });
export const sinSingle = helper((x: number) => turned(circleSingle(x), 0), {
  uses: () => [turned, circleSingle],
});
export const cosSingle = helper((x: number) => turned(circleSingle(x), 1), {
  uses: () => [turned, circleSingle],
});
export const tanSingle = helper((x: number) => ratio(circleSingle(x)), { uses: () => [ratio, circleSingle] });

/** Measures the angle from the nearest multiple of π / 4. */
const arcTangent = helper(
  (x: number, series: (z: number) => number): number => {
    const size = Math.abs(x);
    const steep = size > Math.SQRT2 + 1;
    const flat = size < Math.SQRT2 - 1;
    const t = (steep ? -1 : flat ? size : size - 1) / (steep ? size : flat ? 1 : size + 1);
    const z = t * t;
    return odd(x, (steep ? Math.PI / 2 : flat ? 0 : Math.PI / 4) + (t + t * z * series(z)));
  },
  { uses: () => [odd] },
);

export const atan = helper(
  (x: number): number =>
    arcTangent(x, (z) =>
      evenAndOdd(
        z,
        [
          -0.3333333333333333, -0.14285714284657894, -0.09090904549884611, -0.06664502215671447,
          -0.05085030492810941, -0.019162068915902577,
        ],
        [
          0.1999999999999548, 0.11111111014561013, 0.07692182535116648, 0.058580687568615106,
          0.03921955253255129,
        ],
      ),
    ),
  { uses: () => [arcTangent, evenAndOdd] },
);

export const atanSingle = helper(
  (x: number): number =>
    arcTangent(x, (z) =>
      horner(
        z,
        [
          -0.3333333175381697, 0.1999953879477192, -0.14263897112598675, 0.1074309966767457,
          -0.06449835224591496,
        ],
      ),
    ),
  { uses: () => [arcTangent, horner] },
);

export const atan2 = helper(
  (y: number, x: number): number => {
    const [height, width] = [Math.abs(y), Math.abs(x)];
    const acute = Math.atan(height !== width ? height / width : height === 0 ? 0 : 1);
    const angle = isNegative(x) ? Math.PI - acute : acute;
    return isNegative(y) ? -angle : angle;
  },
  { uses: () => [isNegative] },
);

export function asin(x: number): number {
  return Math.atan(x / Math.sqrt((1 - x) * (1 + x)));
}

export function acos(x: number): number {
  return 2 * Math.atan(Math.sqrt((1 - x) / (1 + x)));
}
