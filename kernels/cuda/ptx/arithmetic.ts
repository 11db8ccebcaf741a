// The instructions for pure operations and conversions, by JavaScript's rules.
import { FORMATS, isFloat, isInteger, type Op, type Type, type Value } from '../../language/ir.ts';
import { ANY_NUMBER, I32_MAX, I32_MIN, type Range } from '../../language/range.ts';
import { bankOf, literal, suffixOf, type Code, type Register } from './code.ts';

const ROUNDINGS: Partial<Record<Op, string>> = { floor: 'rmi', ceil: 'rpi', trunc: 'rzi', nearest: 'rni' };
const SHIFTS: Partial<Record<Op, string>> = { shl: 'shl.b32', shr: 'shr.s32', ushr: 'shr.u32' };

export function operation(code: Code, { op, type, args }: Value, [a, b, c]: Register[]): Register {
  const [{ type: from, range }] = args;
  if (op in ROUNDINGS) return code.op(`cvt.${ROUNDINGS[op]}.${type}.${type}`, a);
  if (op in SHIFTS) return code.op(SHIFTS[op]!, a, code.op('and.b32', b, 31));
  switch (op) {
    case 'convert':
      return convert(code, a, from, type, range);
    case 'select':
      return select(code, type, a, b, c);
    case 'eq':
    case 'ne':
    case 'lt':
    case 'le':
      return code.op(`setp.${op === 'ne' && isFloat(from) ? 'neu' : op}.${suffixOf(from)}`, a, b);
    case 'not':
    case 'clz':
      return code.op(`${op}.${bankOf(type)}`, a);
    case 'neg':
    case 'abs':
      return code.op(`${op}.${isFloat(type) ? type : 's32'}`, a);
    case 'sqrt':
      return code.op(`sqrt.rn.${type}`, a);
    case 'div':
    case 'rem':
      if (args[1].op === 'const' && args[1].number > 0 && isInteger(type) && range.min >= 0)
        return divideByConstant(code, op, a, args[1].number, range.max);
      if (isInteger(type)) return code.op(`${op}.${range.min >= 0 ? 'u32' : suffixOf(type)}`, a, b);
      return args[0].op === 'const' && args[0].number === 1
        ? code.op(`rcp.rn.${type}`, b)
        : code.op(`div.rn.${type}`, a, b);
    case 'pow2':
    case 'exponent':
      return onExponent(code, op, type as 'f32' | 'f64', a);
    default:
      return combine(code, op, type, a, b, range.nan || args[1].range.nan);
  }
}

/** Of a u32 up to `most`, by a product with the divisor's inverse, rounded up. The assembler would really divide. */
function divideByConstant(code: Code, op: Op, x: Register, divisor: number, most: number): Register {
  const bits = 32 - Math.clz32(divisor - 1);
  if (divisor === 2 ** bits)
    return op === 'rem' ? code.op('and.b32', x, divisor - 1) : code.op('shr.u32', x, bits);
  const inverse = (scale: number): string => `${(1n << BigInt(scale)) / BigInt(divisor) + 1n}`;
  const quotient =
    most <= I32_MAX
      ? code.op('shr.u32', code.op('mul.hi.u32', x, inverse(31 + bits)), bits - 1)
      : code.op('cvt.u32.u64', code.op('mul.hi.u64', code.op('cvt.u64.u32', x), inverse(64)));
  return op === 'div' ? quotient : code.op('sub.u32', x, code.op('mul.lo.u32', quotient, divisor));
}

export function select(code: Code, type: Type, test: Register, a: Register, b: Register): Register {
  if (type !== 'bool') return code.op(`selp.${bankOf(type)}`, a, b, test);
  return code.op('or.pred', code.op('and.pred', test, a), code.op('and.pred', code.op('not.pred', test), b));
}

/** `add`, `sub`, `mul`, `min`, `max` or a bitwise operation. A stated rounding keeps a product and a sum from fusing. */
export function combine(
  code: Code,
  name: string,
  type: Type,
  a: Register,
  b: Register,
  nan = true,
): Register {
  if (name === 'and' || name === 'or' || name === 'xor') return code.op(`${name}.${bankOf(type)}`, a, b);
  if (!isFloat(type)) return code.op(`${name === 'mul' ? 'mul.lo' : name}.${suffixOf(type)}`, a, b);
  if (name !== 'min' && name !== 'max') return code.op(`${name}.rn.${type}`, a, b);
  const extreme = code.op(`${name}.${type}`, a, b);
  return nan
    ? select(code, type, code.op(`setp.nan.${type}`, a, b), code.constant(NaN, type), extreme)
    : extreme;
}

/** A whole float plus 2 to the number of fraction bits has that number in its low bits, and the reverse. */
function onExponent(code: Code, op: Op, type: 'f32' | 'f64', x: Register): Register {
  const { bits, fraction, bias } = FORMATS[type];
  const offset = literal(2 ** fraction + bias, type);
  if (op === 'pow2') return code.op(`shl.b${bits}`, code.op(`add.rn.${type}`, x, offset), fraction);
  const biased = code.op(
    `or.b${bits}`,
    code.op(`shr.u${bits}`, x, fraction),
    code.constant(2 ** fraction, type),
  );
  return code.op(`sub.rn.${type}`, biased, offset);
}

export function convert(code: Code, x: Register, from: Type, to: Type, range: Range = ANY_NUMBER): Register {
  if (from === to || (isInteger(from) && isInteger(to))) return x;
  if (from === 'bool') return select(code, to, x, code.constant(1, to), code.constant(0, to));
  // This comparison is false of NaN.
  if (to === 'bool') return code.op(`setp.ne.${suffixOf(from)}`, x, literal(0, from));
  if (isFloat(to)) return code.op(`cvt.${from === 'f32' ? '' : 'rn.'}${to}.${suffixOf(from)}`, x);
  if (range.min >= I32_MIN && range.max <= I32_MAX && !range.nan) return code.op(`cvt.rzi.s32.${from}`, x);
  return wrap(code, x, from, range);
}

/** The whole part modulo 2³². The conversion saturates, and the low bits of what it gives for NaN are 0. */
function wrap(code: Code, x: Register, type: Type, { min, max }: Range): Register {
  let small = x;
  if (Math.max(-min, max) >= 2 ** 63) {
    const high = code.op(`cvt.rzi.${type}.${type}`, code.op(`mul.rn.${type}`, x, literal(2 ** -32, type)));
    small = code.op(`fma.rn.${type}`, high, literal(-(2 ** 32), type), x);
  }
  return code.op('cvt.u32.u64', code.op(`cvt.rzi.s64.${type}`, small));
}
