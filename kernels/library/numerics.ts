// Small tools for the math library. Each works in the width of its arguments.
import { helper } from '../kernel.ts';

/** The polynomial with these coefficients, lowest first. There must be three or more. */
export function horner(x: number, coefficients: number[]): number {
  const last = coefficients.length - 1;
  let sum = coefficients[last] * x + coefficients[last - 1];
  for (let k = last - 2; k >= 0; k--) sum = sum * x + coefficients[k];
  return sum;
}

/** A long polynomial, as two chains that run side by side. */
export const evenAndOdd = helper(
  (x: number, even: number[], odd: number[]): number => horner(x * x, even) + x * horner(x * x, odd),
  { uses: () => [horner] },
);

/** An f64 as two halves of 26 bits each (Veltkamp). */
export function halves(x: number): number[] {
  const spread = x * 134217729;
  const high = spread - (spread - x);
  return [high, x - high];
}

/** What rounding takes from the f64 product `a * b` (Dekker). */
export const productError = helper(
  (a: number, b: number): number => {
    const [aHigh, aLow] = halves(a);
    const [bHigh, bLow] = halves(b);
    return aHigh * bHigh - a * b + aHigh * bLow + aLow * bHigh + aLow * bLow;
  },
  { uses: () => [halves] },
);

export function isNegative(x: number): boolean {
  return x < 0 || 1 / x < 0;
}

/** The value of an odd function at `x`, given its value at the magnitude of `x`. */
export function odd(x: number, atMagnitude: number): number {
  return x < 0 ? -atMagnitude : x === 0 ? x : atMagnitude;
}
