// A program is proved for a band of each input, so that launches with similar inputs share it.
import { ANY_NUMBER, bitLength, exactly, I32_MAX, I32_MIN, range, U32_MAX, type Range } from './range.ts';

/** The last number of each band. Two or three factors from the lower bands still make a 32-bit product. */
const TOPS = [31, 2 ** 10, 2 ** 15, 2 ** 24, 2 ** 30, I32_MAX, U32_MAX, 2 ** 52];

export function wideBand(number: number): Range {
  if (!Number.isInteger(number) || Object.is(number, -0)) return ANY_NUMBER;
  if (number === 0) return exactly(0);
  const size = Math.abs(number);
  const at = TOPS.findIndex((top) => size <= top);
  if (at < 0) return ANY_NUMBER;
  const [least, most] = [(TOPS[at - 1] ?? 0) + 1, TOPS[at]];
  return number > 0 ? range(least, most, true) : range(-most, -least, true);
}

/** The wide band, cut off at the next power of two. */
export function tightBand(number: number): Range {
  const wide = wideBand(number);
  if (!wide.whole || number <= 0) return wide;
  return range(wide.min, Math.min(wide.max, 2 ** bitLength(number - 1)), true);
}

/** For an input that has been in many bands: one of the few that hold nearly anything. */
export function generalBand(number: number): Range {
  const { whole, min, max } = wideBand(number);
  return whole && min >= 0 && max <= 2 ** 30
    ? range(0, 2 ** 30, true)
    : whole && min >= I32_MIN && max <= I32_MAX
      ? range(I32_MIN, I32_MAX, true)
      : ANY_NUMBER;
}

export function inBand({ min, max, whole }: Range, number: number): boolean {
  return (
    !whole || (number >= min && number <= max && Number.isInteger(number) && (number !== 0 || 1 / number > 0))
  );
}
