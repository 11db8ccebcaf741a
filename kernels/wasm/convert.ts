// Conversions between machine types, by JavaScript's rules.
import { isFloat, isInteger, type Type } from '../language/ir.ts';
import { I32_MAX, type Range } from '../language/range.ts';
import { f64, i32, op, shuffle, ZEROS, type Assembler, type Code } from './code.ts';
import {
  lowHalves,
  scalarConstant,
  times,
  varying,
  vectorConstant,
  vectorType,
  type Lanes,
  type Strip,
} from './lanes.ts';

/** Adding this to a whole f64 of less than 2⁵¹ leaves it, in two's complement, in the low bits. */
export const SHIFTER = 1.5 * 2 ** 52;

export function lowBitsOf(whole: Code): Code {
  return op('i32.wrap_i64', op('i64.reinterpret_f64', op('f64.add', whole, f64(SHIFTER))));
}

function isWithin({ min, max }: Range, limit: number): boolean {
  return min > -limit && max < limit;
}

/** A whole f64 that is small, and equal to the whole part of `x` modulo 2³². An infinity gives NaN. */
function wrapped(prefix: string, x: Code, constant: (number: number) => Code): Code {
  const high = op(`${prefix}.trunc`, op(`${prefix}.mul`, x, constant(2 ** -32)));
  return op(`${prefix}.sub`, x, op(`${prefix}.mul`, high, constant(2 ** 32)));
}

/** `x` must be cheap to use more than once. */
export function convertScalar(code: Assembler, x: Code, from: Type, to: Type, range: Range): Code {
  if (from === to || (!isFloat(from) && isInteger(to))) return x;
  if (to === 'bool')
    return isFloat(from)
      ? op(`${from}.gt`, op(`${from}.abs`, x), scalarConstant(from, 0))
      : op('i32.ne', x, i32(0));
  if (!isFloat(from)) return op(`${to}.convert_i32_${from === 'u32' && range.max > I32_MAX ? 'u' : 's'}`, x);
  if (isFloat(to)) return op(to === 'f64' ? 'f64.promote_f32' : 'f32.demote_f64', x);
  const wide = from === 'f32' ? op('f64.promote_f32', x) : x;
  const whole = code.keep('f64', range.whole ? wide : op('f64.trunc', wide));
  if (isWithin(range, 2 ** 51) && !range.nan) return lowBitsOf(whole);
  const result = code.variable('i32', lowBitsOf(whole));
  code.if(op('i32.eqz', op('f64.lt', op('f64.abs', whole), f64(2 ** 51))), () =>
    code.set(result, op('i32.wrap_i64', op('i64.trunc_sat_f64_s', wrapped('f64', whole, f64)))),
  );
  return result;
}

export function convertLanes(strip: Strip, lanes: Lanes, to: Type, range: Range): Lanes {
  const { type: from } = lanes;
  if (from === to) return lanes;
  if (from === 'bool') {
    const one = vectorConstant(to, 1);
    return varying(
      to,
      strip.vectors(lanes, to === 'f64').map((part) => op('v128.and', part, one)),
    );
  }
  const parts = strip.keepVectors(strip.vectors(lanes));
  const each = (make: (part: Code) => Code): Code[] => parts.map(make);
  const shape = vectorType(from);
  if (to === 'bool') {
    const truth = (x: Code): Code =>
      isFloat(from) ? op(`${shape}.gt`, op(`${shape}.abs`, x), ZEROS) : op('i32x4.ne', x, ZEROS);
    return varying(to, each(truth), from === 'f64');
  }
  const sign = from === 'u32' && range.max > I32_MAX ? 'u' : 's';
  if (to === 'f64') {
    const name = from === 'f32' ? 'f64x2.promote_low_f32x4' : `f64x2.convert_low_i32x4_${sign}`;
    return varying(
      to,
      parts.flatMap((part) => [op(name, part), op(name, shuffle(part, part, [2, 3, 2, 3]))]),
    );
  }
  if (to === 'f32') {
    if (from !== 'f64')
      return varying(
        to,
        each((part) => op(`f32x4.convert_i32x4_${sign}`, part)),
      );
    const pairs = each((part) => op('f32x4.demote_f64x2_zero', part));
    return varying(
      to,
      times(pairs.length / 2, (at) => shuffle(pairs[2 * at], pairs[2 * at + 1], [0, 1, 4, 5])),
    );
  }
  if (!isFloat(from)) return varying(to, parts);
  return varying(
    to,
    from === 'f32' ? singlesToIntegers(strip, parts, range) : doublesToIntegers(strip, parts, range),
  );
}

/** Runs the short form, and then the general one only if some lane is beyond `limit`, or NaN. */
function usually(
  strip: Strip,
  type: Type,
  parts: Code[],
  limit: number,
  short: Code[],
  general: () => Code[],
): Code[] {
  const { code } = strip;
  const shape = vectorType(type);
  const results = short.map((part) => code.variable('v128', part));
  const fit = parts.map((part) => op(`${shape}.lt`, op(`${shape}.abs`, part), vectorConstant(type, limit)));
  code.if(
    op(
      'i32.eqz',
      op(
        'i32x4.all_true',
        fit.reduce((a, b) => op('v128.and', a, b)),
      ),
    ),
    () => general().forEach((part, at) => code.set(results[at], part)),
  );
  return results;
}

function doublesToIntegers(strip: Strip, parts: Code[], range: Range): Code[] {
  const constant = (number: number): Code => vectorConstant('f64', number);
  const shifted = (part: Code): Code => op('f64x2.add', part, constant(SHIFTER));
  const whole = range.whole ? parts : strip.keepVectors(parts.map((part) => op('f64x2.trunc', part)));
  const general = (): Code[] => {
    const small = isWithin(range, 2 ** 51)
      ? whole
      : strip.keepVectors(whole.map((part) => wrapped('f64x2', part, constant)));
    const finite = !range.nan && isWithin(range, Infinity);
    return lowHalves(
      small.map((part) =>
        finite ? shifted(part) : op('v128.and', shifted(part), op('f64x2.eq', part, part)),
      ),
    );
  };
  // A known bound beyond the short form's is likely to be reached.
  return isWithin(range, Infinity)
    ? general()
    : usually(strip, 'f64', parts, 2 ** 51, lowHalves(whole.map(shifted)), general);
}

function singlesToIntegers(strip: Strip, parts: Code[], range: Range): Code[] {
  // The relaxed form differs between processors only for NaN and beyond 2³¹.
  const short = parts.map((part) => op('i32x4.relaxed_trunc_f32x4_s', part));
  if (isWithin(range, 2 ** 31))
    return range.nan
      ? short.map((part, at) => op('v128.and', part, op('f32x4.eq', parts[at], parts[at])))
      : short;
  return usually(strip, 'f32', parts, 2 ** 31, short, () => {
    const doubles = strip.keep(convertLanes(strip, varying('f32', parts), 'f64', range));
    return doublesToIntegers(strip, doubles.parts, range);
  });
}
