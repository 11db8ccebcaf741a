// The functions of `Math` that no device has as one instruction, and `%`. All are in the kernel language.
import { helper, type AnyFunction, type Precision } from '../kernel.ts';
import * as exponential from './exponential.ts';
import { halves } from './numerics.ts';
import * as trigonometric from './trigonometric.ts';

/** The exact remainder of positive f64s whose quotient is below 2²⁶. */
const shortRemainder = helper(
  (x: number, y: number): number => {
    const quotient = Math.floor(x / y);
    const [high, low] = halves(y);
    const rest = x - quotient * high - quotient * low;
    return rest < 0 ? rest + y : rest;
  },
  { uses: () => [halves] },
);

const rem = helper(
  (x: number, y: number): number => {
    const divisor = Number(Math.abs(y));
    let rest = Number(Math.abs(x));
    if (rest + divisor < 2 ** 53 && Math.floor(divisor) === divisor) {
      rest -= Math.floor(rest / divisor) * divisor;
      // The quotient of a fraction may have been rounded up to a whole number.
      if (rest < 0) rest += divisor;
    } else if (divisor > 2 ** -900 && divisor < 2 ** 900 && rest < divisor * 2 ** 78) {
      if (rest >= divisor * 2 ** 26)
        rest = shortRemainder(shortRemainder(rest, divisor * 2 ** 52), divisor * 2 ** 26);
      rest = shortRemainder(rest, divisor);
    } else if (divisor > 0 && rest < Infinity) {
      let multiple = divisor;
      while (multiple * 2 <= rest) multiple *= 2;
      for (; rest >= divisor; multiple /= 2) if (rest >= multiple) rest -= multiple;
    } else {
      rest = NaN;
    }
    return x < 0 ? -rest : x === 0 ? x * rest : rest;
  },
  { uses: () => [shortRemainder] },
);

function hypot(x: number, y: number): number {
  const [a, b] = [Number(Math.abs(x)), Number(Math.abs(y))];
  const scale = a + b > 2 ** 500 ? 2 ** -600 : a + b < 2 ** -500 ? 2 ** 600 : 1;
  const length = Math.sqrt((a * scale) ** 2 + (b * scale) ** 2) / scale;
  return a === Infinity || b === Infinity ? Infinity : length;
}

const log10Single = (x: number): number => Math.log(Number(x)) * Math.LOG10E;

/** By the name in `Math`. A function serves both widths, unless there is one of its name and `Single` for f32. */
const FUNCTIONS: Record<string, AnyFunction | undefined> = {
  ...exponential,
  ...trigonometric,
  rem,
  hypot,
  log10Single,
};

export function mathFunction(name: string, type: Precision): AnyFunction | undefined {
  if (!Object.hasOwn(FUNCTIONS, name)) return undefined;
  return (type === 'f32' ? FUNCTIONS[`${name}Single`] : undefined) ?? FUNCTIONS[name];
}
