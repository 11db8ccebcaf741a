// Exponentials, logarithms and powers, in the kernel language. The coefficients are Chebyshev fits.
import { helper } from '../kernel.ts';
import { exponent, nearest, pow2 } from './intrinsics.ts';
import { evenAndOdd, horner, isNegative, odd, productError } from './numerics.ts';

/** ln 2 in two parts, of which the first has few enough bits to be multiplied exactly by an exponent. */
const LN2 = { high: 0.6931471803691238, low: 1.9082149292705877e-10 };
const LN2_SINGLE = { high: 0.693115234375, low: 3.194618329871446e-5 };

/** `[k, q]`, where e to the power of `x + tail` is 2ᵏ (1 + q). */
const splitExp = helper(
  (x: number, tail: number): number[] => {
    const k = nearest(x * Math.LOG2E);
    const high = x - k * LN2.high;
    const low = tail - k * LN2.low;
    const r = high + low;
    const series = evenAndOdd(
      r,
      [
        0.5, 0.04166666666666667, 0.0013888888888883748, 2.4801587325547743e-5, 2.75572736431103e-7,
        2.0914686968086876e-9,
      ],
      [
        0.1666666666666667, 0.008333333333326136, 0.00019841269874820627, 2.7557255400206422e-6,
        2.5105217004720745e-8,
      ],
    );
    return [k, high + (low + r * r * series)];
  },
  { uses: () => [nearest, evenAndOdd, LN2] },
);

const splitExpSingle = helper(
  (x: number): number[] => {
    const k = nearest(x * Math.LOG2E);
    const r = x - k * LN2_SINGLE.high - k * LN2_SINGLE.low;
    const z = r * r;
    const series =
      0.5 +
      r * 0.16666576989698775 +
      z * (0.041666554617204574 + r * 0.008363179052722578 + z * 0.0013926183587713494);
    return [k, r + z * series];
  },
  { uses: () => [nearest, LN2_SINGLE] },
);

function clamp(x: number, least: number, most: number): number {
  const low = x < least ? least : x;
  return most < low ? most : low;
}

/** 2ᵏ (1 + q), in two steps, so that it overflows and underflows only if the result does. */
const scaled = helper(
  ([k, q]: number[]): number => {
    const half = nearest(k * 0.5);
    return (1 + q) * pow2(half) * pow2(k - half);
  },
  { uses: () => [nearest, pow2] },
);

export const exp = helper((x: number) => scaled(splitExp(clamp(x, -746, 710), 0)), {
  uses: () => [scaled, splitExp, clamp],
});

export const expSingle = helper((x: number) => scaled(splitExpSingle(clamp(x, -104, 89))), {
  uses: () => [scaled, splitExpSingle, clamp],
});

const lessOne = helper(
  (x: number, [k, q]: number[]): number => {
    const power = pow2(k);
    return x > 40 ? scaled([k, q]) : x === 0 ? x : power - 1 + power * q;
  },
  { uses: () => [pow2, scaled] },
);

export const expm1 = helper((x: number) => lessOne(x, splitExp(clamp(x, -40, 710), 0)), {
  uses: () => [lessOne, splitExp, clamp],
});

export const expm1Single = helper((x: number) => lessOne(x, splitExpSingle(clamp(x, -40, 89))), {
  uses: () => [lessOne, splitExpSingle, clamp],
});

/** `[e, f]`, where `x` is 2ᵉ (1 + f) and 1 + f is between √½ and √2. `reach` is a little short of the greatest exponent. */
const splitLog = helper(
  (x: number, reach: number): number[] => {
    let shift = 0;
    let moderate = x;
    if (!(x >= 2 ** -reach && x <= 2 ** reach)) {
      // The shift also carries the logarithm of what has no finite one.
      const step = x < 1 ? -60 : 60;
      shift = x === 0 ? -Infinity : x < 0 ? NaN : x < Infinity ? step : x;
      moderate = x > 0 && x < Infinity ? (x < 1 ? x * 2 ** 60 : x * 2 ** -60) : 1;
    }
    const e = exponent(moderate * Math.SQRT2);
    return [e + shift, moderate * pow2(-e) - 1];
  },
  { uses: () => [exponent, pow2] },
);

/** ln (1 + f) */
function logNearOne(f: number, series: (z: number) => number): number {
  const s = f / (2 + f);
  const z = s * s;
  const halfSquare = 0.5 * f * f;
  return f - (halfSquare - s * (halfSquare + z * series(z)));
}

const logSeries = helper(
  (z: number): number =>
    evenAndOdd(
      z,
      [0.666666666666667, 0.28571428626253836, 0.1818289243253687, 0.14617807153417325],
      [0.3999999999989889, 0.22222211089379496, 0.15331611722055008],
    ),
  { uses: () => [evenAndOdd] },
);

const logSeriesSingle = helper(
  (z: number) => horner(z, [0.6666668509542907, 0.39988757716604845, 0.29580985929974424]),
  {
    uses: () => [horner],
  },
);

export const log = helper(
  (x: number): number => {
    const [e, f] = splitLog(x, 1000);
    return e * LN2.high + (logNearOne(f, logSeries) + e * LN2.low);
  },
  { uses: () => [splitLog, logNearOne, logSeries, LN2] },
);

export const logSingle = helper(
  (x: number): number => {
    const [e, f] = splitLog(x, 120);
    return e * LN2_SINGLE.high + (logNearOne(f, logSeriesSingle) + e * LN2_SINGLE.low);
  },
  { uses: () => [splitLog, logNearOne, logSeriesSingle, LN2_SINGLE] },
);

export const log2 = helper(
  (x: number): number => {
    const [e, f] = splitLog(x, 1000);
    return e + logNearOne(f, logSeries) * Math.LOG2E;
  },
  { uses: () => [splitLog, logNearOne, logSeries] },
);

export const log2Single = helper(
  (x: number): number => {
    const [e, f] = splitLog(x, 120);
    return e + logNearOne(f, logSeriesSingle) * Math.LOG2E;
  },
  { uses: () => [splitLog, logNearOne, logSeriesSingle] },
);

/** The logarithm of a positive, finite f64 as the sum of two, good to about 64 bits. */
const longLog = helper(
  (x: number): number[] => {
    const [e, f] = splitLog(x, 1000);
    // ln (1 + f) is 2 s + 2 s³ / 3 + …
    const d = 2 + f;
    const s = f / d;
    const sLow = (f - s * d - productError(s, d) - s * (f - (d - 2))) / d;
    const z = s * s;
    const cube = z * s;
    const cubeLow = productError(z, s) + productError(s, s) * s + 3 * z * sLow;
    const third = cube * (2 / 3);
    const thirdLow = productError(cube, 2 / 3) + cubeLow * (2 / 3) + cube * 3.700743415417188e-17;
    const series = evenAndOdd(
      z,
      [0.4, 0.22222222221652765, 0.1538459488700718, 0.11706126464563398],
      [0.2857142857142937, 0.18181818336099848, 0.1333480879881234, 0.11724327060846747],
    );
    const whole = e * LN2.high;
    const first = whole + 2 * s;
    const second = first + third;
    const lost = whole - first + 2 * s + (first - second + third);
    const low = lost + 2 * sLow + thirdLow + e * LN2.low + cube * z * series;
    const high = second + low;
    return [high, second - high + low];
  },
  { uses: () => [splitLog, productError, evenAndOdd, LN2] },
);

/** With the extra bits, the logarithm of a power of ten comes out whole. */
export const log10 = helper(
  (x: number): number => {
    const [high, low] = longLog(x);
    const rest = productError(high, Math.LOG10E) + low * Math.LOG10E + high * 1.098319650216765e-17;
    return x > 0 && x < Infinity ? high * Math.LOG10E + rest : x === 0 ? -Infinity : x < 0 ? NaN : x;
  },
  { uses: () => [longLog, productError] },
);

export function log1p(x: number): number {
  const sum = 1 + x;
  // The quotient makes up for what the sum rounds away.
  return sum === 1 || x === Infinity ? x : Math.log(sum) * (x / (sum - 1));
}

/** `x` to the power of `y`, given that power of the magnitude of `x` for ordinary arguments. */
const signedPower = helper(
  (x: number, y: number, ordinary: number): number => {
    if (x > 0 && x < Infinity && Math.abs(y) < Infinity) return ordinary;
    if (y === 0) return 1;
    const size = Math.abs(x);
    const whole = Math.floor(y) === y;
    let result = ordinary;
    if (size === 0 || size === Infinity || Math.abs(y) === Infinity)
      result = size > 1 === y > 0 ? Infinity : 0;
    else if (!whole) result = NaN;
    if (Number.isNaN(x) || Number.isNaN(y) || (size === 1 && Math.abs(y) === Infinity)) return NaN;
    return whole && Math.floor(y / 2) !== y / 2 && isNegative(x) ? -result : result;
  },
  { uses: () => [isNegative] },
);

export const pow = helper(
  (x: number, y: number): number => {
    const [high, low] = longLog(Math.abs(x));
    const product = y * high;
    const tail = Math.abs(product) < 750 && high !== 0 ? productError(y, high) + y * low : 0;
    return signedPower(x, y, scaled(splitExp(clamp(product, -746, 710), tail)));
  },
  { uses: () => [longLog, productError, signedPower, scaled, splitExp, clamp] },
);

export const powSingle = helper(
  (x: number, y: number): number =>
    signedPower(x, y, Math.fround(Math.exp(y * Math.log(Number(Math.abs(x)))))),
  { uses: () => [signedPower] },
);

export const cbrt = helper(
  (x: number): number => {
    const size = Math.abs(x);
    const guess = Math.exp(Math.log(size) / 3);
    return odd(x, size === Infinity ? size : guess - (guess - size / (guess * guess)) / 3);
  },
  { uses: () => [odd] },
);

export const sinh = helper(
  (x: number): number => {
    const size = Math.abs(x);
    // A large argument is halved, since the result may be finite where the exponential is not.
    const t = Math.expm1(size > 40 ? size / 2 : size);
    return odd(x, size > 40 ? (t + 1) * 0.5 * (t + 1) : 0.5 * (t + t / (t + 1)));
  },
  { uses: () => [odd] },
);

export function cosh(x: number): number {
  const size = Math.abs(x);
  const t = Math.exp(size > 40 ? size / 2 : size);
  return size > 40 ? t * 0.5 * t : 0.5 * (t + 1 / t);
}

export const tanh = helper(
  (x: number): number => {
    const t = Math.expm1(2 * clamp(Math.abs(x), 0, 20));
    return odd(x, t / (t + 2));
  },
  { uses: () => [odd, clamp] },
);

export const asinh = helper(
  (x: number): number => {
    const size = Math.abs(x);
    const square = size * size;
    const logarithm = Math.log1p(size > 1e17 ? size : size + square / (1 + Math.sqrt(1 + square)));
    return odd(x, size > 1e17 ? logarithm + Math.LN2 : logarithm);
  },
  { uses: () => [odd] },
);

export function acosh(x: number): number {
  const t = x - 1;
  const logarithm = Math.log1p(x > 1e17 ? x : t + Math.sqrt(2 * t + t * t));
  return x < 1 ? NaN : x > 1e17 ? logarithm + Math.LN2 : logarithm;
}

export const atanh = helper(
  (x: number): number => {
    const size = Math.abs(x);
    return size > 1 ? NaN : odd(x, 0.5 * Math.log1p((2 * size) / (1 - size)));
  },
  { uses: () => [odd] },
);
