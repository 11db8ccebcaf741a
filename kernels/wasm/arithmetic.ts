// The instructions for pure operations, on scalars and on vectors.
import { FORMATS, isFloat, isInteger, type Op, type Type, type Value } from '../language/ir.ts';
import { ANY_NUMBER, range as rangeOf, U32_MAX, type Range } from '../language/range.ts';
import { branch, i32, op, pick, withNumber, ZEROS, type Assembler, type Code } from './code.ts';
import { convertLanes, convertScalar } from './convert.ts';
import {
  scalarConstant,
  scalarType,
  times,
  varying,
  vectorConstant,
  vectorType,
  type Lanes,
  type Strip,
} from './lanes.ts';
import { isVarying } from './shapes.ts';

const SHIFTS: Partial<Record<Op, string>> = { shl: 'shl', shr: 'shr_s', ushr: 'shr_u' };

function signOf(type: Type): string {
  return type === 'u32' ? '_u' : type === 'i32' ? '_s' : '';
}

/** Operands must be cheap to use more than once. */
export function scalarOperation(code: Assembler, { op: name, type, args }: Value, [a, b, c]: Code[]): Code {
  const from = args[0].type;
  const prefix = scalarType(type);
  switch (name) {
    case 'convert':
      return convertScalar(code, a, from, type, args[0].range);
    case 'select':
      return op('select', b, c, a);
    case 'eq':
    case 'ne':
      return op(`${scalarType(from)}.${name}`, a, b);
    case 'lt':
    case 'le':
      return op(`${scalarType(from)}.${name}${signOf(from)}`, a, b);
    case 'not':
      return type === 'bool' ? op('i32.eqz', a) : op('i32.xor', a, i32(-1));
    case 'pow2':
    case 'exponent':
      return scalarExponent(name, type as 'f32' | 'f64', a);
    default:
  }
  if (isFloat(type)) return op(`${type}.${name}`, ...(b ? [a, b] : [a]));
  switch (name) {
    case 'neg':
      return op('i32.sub', i32(0), a);
    case 'abs':
      return op('select', op('i32.sub', i32(0), a), a, op('i32.lt_s', a, i32(0)));
    case 'clz':
      return op('i32.clz', a);
    case 'div':
    case 'rem': {
      // Where the source would not divide, the divisor may be one that traps.
      const divisor =
        args[1].op === 'const' && args[1].number > 0
          ? b
          : op('select', b, i32(1), op(`i32.gt${signOf(type)}`, b, i32(0)));
      return op(`i32.${name}${args[0].range.min >= 0 ? '_u' : signOf(type)}`, a, divisor);
    }
    default:
      return name === 'min' || name === 'max'
        ? combineScalars(name, type, a, b)
        : op(`${prefix}.${SHIFTS[name] ?? name}`, a, b);
  }
}

export function combineScalars(name: string, type: Type, a: Code, b: Code): Code {
  if (isFloat(type) || (name !== 'min' && name !== 'max')) return op(`${scalarType(type)}.${name}`, a, b);
  return op('select', a, b, op(`i32.${name === 'min' ? 'lt' : 'gt'}${signOf(type)}`, a, b));
}

/** A whole float plus 2 to the number of fraction bits has that number in its low bits, and the reverse. */
function scalarExponent(name: Op, type: 'f32' | 'f64', a: Code): Code {
  const { fraction, bias } = FORMATS[type];
  const integer = type === 'f64' ? 'i64' : 'i32';
  const bits = (x: Code): Code => op(`${integer}.reinterpret_${type}`, x);
  const float = (x: Code): Code => op(`${type}.reinterpret_${integer}`, x);
  const count = withNumber(`${integer}.const`, fraction);
  const offset = scalarConstant(type, 2 ** fraction + bias);
  if (name === 'pow2') return float(op(`${integer}.shl`, bits(op(`${type}.add`, a, offset)), count));
  const biased = op(
    `${integer}.or`,
    op(`${integer}.shr_u`, bits(a), count),
    bits(scalarConstant(type, 2 ** fraction)),
  );
  return op(`${type}.sub`, float(biased), offset);
}

function vectorExponent(name: Op, type: 'f32' | 'f64', a: Code): Code {
  const { fraction, bias } = FORMATS[type];
  const [float, integer] = [vectorType(type), type === 'f64' ? 'i64x2' : 'i32x4'];
  const offset = vectorConstant(type, 2 ** fraction + bias);
  if (name === 'pow2') return op(`${integer}.shl`, op(`${float}.add`, a, offset), i32(fraction));
  return op(
    `${float}.sub`,
    op('v128.or', op(`${integer}.shr_u`, a, i32(fraction)), vectorConstant(type, 2 ** fraction)),
    offset,
  );
}

/** `add`, `mul`, `min`, `max` or a bitwise operation. Operands must be cheap to use more than once. */
export function combineVectors(
  name: string,
  type: Type,
  a: Code,
  b: Code,
  left = ANY_NUMBER,
  right = ANY_NUMBER,
): Code {
  const shape = vectorType(type);
  if (name === 'and' || name === 'or' || name === 'xor') return op(`v128.${name}`, a, b);
  if (name !== 'min' && name !== 'max') return op(`${shape}.${name}`, a, b);
  if (!isFloat(type)) return op(`${shape}.${name}${signOf(type)}`, a, b);
  // The `p` forms are single instructions, but give their first operand for NaN and for zeros of either sign.
  if (right.nan && !left.nan) return combineVectors(name, type, b, a, right, left);
  const [first, second] = [op(`${shape}.p${name}`, a, b), op(`${shape}.p${name}`, b, a)];
  const hasZero = ({ min, max }: Range): boolean => min <= 0 && max >= 0;
  if (!right.nan && !(name === 'min' ? right.minusZero && hasZero(left) : left.minusZero && hasZero(right)))
    return first;
  if (name === 'min') return op('v128.or', first, second);
  if (!right.nan && !right.minusZero && right.min >= 0) return op(`${shape}.add`, first, ZEROS);
  return op(`${shape}.sub`, op('v128.or', first, second), op('v128.xor', first, second));
}

/** Operands must be cheap to use more than once. */
export function vectorOperation(strip: Strip, value: Value, operands: Lanes[]): Lanes {
  const { op: name, type, args } = value;
  const from = args[0].type;
  if (name === 'convert') return convertLanes(strip, operands[0], type, args[0].range);
  if (name in SHIFTS) return shift(strip, value, operands[0], operands[1]);
  if ((name === 'div' || name === 'rem') && isInteger(type))
    return divide(strip, value, operands[0], operands[1]);
  if (name === 'clz') {
    return strip.assemble(
      type,
      times(strip.width, (lane) => op('i32.clz', strip.lane(operands[0], lane))),
    );
  }
  const compares = type === 'bool' && from !== 'bool';
  // Truth values keep the size of the comparisons that made them, for as long as they agree.
  const wide =
    type === 'bool'
      ? operands.every((lanes) => lanes.wide || (!compares && !isVarying(lanes.stride)))
      : type === 'f64';
  const [a, b, c] = operands.map((lanes) => strip.vectors(lanes, wide));
  const shape = vectorType(compares ? from : type);
  const make = (at: number): Code => {
    switch (name) {
      case 'select':
        return choice(value, b[at], c[at]) ?? pick(b[at], c[at], a[at]);
      case 'lt':
      case 'le':
        return op(`${shape}.${name}${signOf(from)}`, a[at], b[at]);
      case 'not':
        return op('v128.not', a[at]);
      case 'pow2':
      case 'exponent':
        return vectorExponent(name, type as 'f32' | 'f64', a[at]);
      default:
        return b
          ? combineVectors(name, compares ? from : type, a[at], b[at], args[0].range, args[1].range)
          : op(`${shape}.${name}`, a[at]);
    }
  };
  return varying(type, times(a.length, make), wide);
}

/** `a < b ? a : b` and its like are single instructions. */
function choice({ type, args: [test, whenTrue, whenFalse] }: Value, a: Code, b: Code): Code | undefined {
  if (test.op !== 'lt') return undefined;
  const [low, high] = test.args;
  const name =
    whenTrue === low && whenFalse === high
      ? 'min'
      : whenTrue === high && whenFalse === low
        ? 'max'
        : undefined;
  return name && op(isFloat(type) ? `${vectorType(type)}.p${name}` : `i32x4.${name}${signOf(type)}`, b, a);
}

function shift(strip: Strip, { op: name, type, args }: Value, x: Lanes, count: Lanes): Lanes {
  const instruction = `i32x4.${SHIFTS[name]}`;
  let parts = strip.vectors(x);
  if (count.stride === 0)
    return varying(
      type,
      parts.map((part) => op(instruction, part, count.parts[0])),
    );
  // There is no shift by a count for each lane, so each bit of the count is a step.
  const counts = strip.keepVectors(strip.vectors(count));
  const { min, max } = args[1].range;
  for (let bit = 0; bit < 5 && (min < 0 || 1 << bit <= max); bit++) {
    const kept = strip.keepVectors(parts);
    const isSet = counts.map((part) => op('i32x4.shr_s', op('i32x4.shl', part, i32(31 - bit)), i32(31)));
    parts = strip.blend(
      isSet,
      kept.map((part) => op(instruction, part, i32(1 << bit))),
      kept,
    );
  }
  return varying(type, parts);
}

/** Divides integers as floats, which is exact, since a quotient is never that close to a whole number. */
function divide(strip: Strip, { op: name, type, args }: Value, x: Lanes, y: Lanes): Lanes {
  const { code } = strip;
  const [top, bottom] = args.map(({ range }) => range);
  const [a, b] = [x, y].map((lanes) => strip.keepVectors(strip.vectors(lanes)));
  const byShifting = (): Code[] =>
    a.map((part, at) =>
      name === 'rem'
        ? op('v128.and', part, op('i32x4.sub', b[at], vectorConstant('i32', 1)))
        : op('i32x4.shr_u', part, op('i32.ctz', y.parts[0])),
    );
  const byFloats = (): Code[] => {
    const float = Math.max(-top.min, top.max, bottom.max) < 2 ** 23 ? 'f32' : 'f64';
    const [dividends, divisors] = [a, b].map(
      (parts, at) => convertLanes(strip, varying(type, parts), float, args[at].range).parts,
    );
    const ratios = varying(
      float,
      dividends.map((part, at) => op(`${vectorType(float)}.div`, part, divisors[at])),
    );
    const reach = float === 'f32' ? 2 ** 23 : U32_MAX;
    const quotients = convertLanes(strip, ratios, type, rangeOf(-reach, reach, false)).parts;
    return name === 'div'
      ? quotients
      : a.map((part, at) => op('i32x4.sub', part, op('i32x4.mul', quotients[at], b[at])));
  };
  if (y.stride !== 0 || top.min < 0) return varying(type, byFloats());
  if (args[1].op === 'const')
    return varying(type, Number.isInteger(Math.log2(args[1].number)) ? byShifting() : byFloats());
  const results = a.map(() => code.variable('v128', ZEROS));
  const give = (parts: Code[]): void => parts.forEach((part, at) => code.set(results[at], part));
  code.block((done) => {
    code.block((otherwise) => {
      code.emit(branch(otherwise, op('i32.and', y.parts[0], op('i32.sub', y.parts[0], i32(1)))));
      give(byShifting());
      code.emit(branch(done));
    });
    give(byFloats());
  });
  return varying(type, results);
}
