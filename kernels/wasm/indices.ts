// Checks indices, and turns them into integers.
import { isFloat, isInteger, type Value } from '../language/ir.ts';
import { wholeWithin } from '../language/range.ts';
import { i32, op, withNumber, ZEROS, type Code } from './code.ts';
import { convertLanes, SHIFTER } from './convert.ts';
import type { Emitter } from './emitter.ts';
import type { FaultKind } from './frame.ts';
import { lowHalves, tree, uniform, varying, vectorConstant, type Lanes, type Mask } from './lanes.ts';
import { isVarying } from './shapes.ts';

const EXACT = Number.MAX_SAFE_INTEGER;

export interface Bound {
  /** The index must be below this u32. */
  readonly length: Code;
  /** Tells lengths apart. */
  readonly name: unknown;
  readonly fault: FaultKind;
  readonly user: Value;
}

/**
 * The index as an integer, once every active lane's is known to be within the bound. Under a mask, its stride is
 * 0, 1 or varying, and a varying one is 0 in the inactive lanes.
 */
export function checkedIndex(emitter: Emitter, value: Value, mask: Mask, bound: Bound | undefined): Lanes {
  const { strip, frame } = emitter;
  let index = emitter.lanesOf(value);
  if (isInteger(index.type) && mask && index.stride !== 0 && index.stride !== 1) {
    index = strip.keep(varying(index.type, strip.only(mask, strip.vectors(index))));
  }
  if (!bound) return index;
  const failIf = (condition: Code): void =>
    frame.failIf(condition, bound.fault, strip, mask, bound.user, index);
  if (isFloat(index.type)) {
    return (isVarying(index.stride) ? fromFloats : fromFloat)(emitter, value, mask, bound.length, failIf);
  }
  const derived = (name: string, make: () => Code): Code =>
    bound.length.op === 'i32.const' ? make() : frame.invariant(`${name} ${String(bound.name)}`, 'i32', make);
  // As a u32, a negative i32 is 2³¹ or more.
  const signed = index.type === 'i32' && value.range.min < 0;
  const limit = signed
    ? derived('signed', () => op('select', i32(2 ** 31), bound.length, op('i32.lt_s', bound.length, i32(0))))
    : bound.length;
  const beyond = (lane: Code): Code => op('i32.ge_u', lane, limit);
  const [first] = index.parts;
  const last = strip.width - 1;
  if (isVarying(index.stride)) {
    const greatest = tree(index.parts, (a, b) => op('i32x4.max_u', a, b));
    failIf(op('v128.any_true', op('i32x4.ge_u', greatest, op('i32x4.splat', limit))));
  } else if (index.stride === 0) {
    failIf(beyond(first));
  } else if (mask) {
    const bits = strip.code.keep('i32', strip.bits(mask));
    failIf(beyond(op('i32.add', first, op('i32.ctz', bits))));
    failIf(beyond(op('i32.sub', op('i32.add', first, i32(31)), op('i32.clz', bits))));
  } else {
    const span = i32(last * Math.abs(index.stride));
    const room = (): Code => op('select', op('i32.sub', limit, span), i32(0), op('i32.gt_u', limit, span));
    const lowest = strip.lane(index, index.stride > 0 ? 0 : last);
    failIf(op('i32.ge_u', lowest, derived(`room ${signed} ${span.number}`, room)));
  }
  return index;
}

type FromFloat = (
  emitter: Emitter,
  value: Value,
  mask: Mask,
  length: Code,
  failIf: (condition: Code) => void,
) => Lanes;

const fromFloat: FromFloat = (emitter, value, _mask, length, failIf) => {
  const { code } = emitter.strip;
  const exact = asInteger(emitter, value);
  const [x] = emitter.lanesOf(value).parts;
  const whole = code.keep('i64', exact ?? op(`i64.trunc_sat_${value.type}_s`, x));
  failIf(op('i64.ge_u', whole, op('i64.extend_i32_u', length)));
  if (!exact) failIf(op(`${value.type}.ne`, op(`${value.type}.trunc`, x), x));
  return uniform('u32', code.keep('i32', op('i32.wrap_i64', whole)));
};

/** A sum of products of integers that may pass 32 bits is quicker in an i64 than in an f64. */
function asInteger(emitter: Emitter, value: Value, depth = 0): Code | undefined {
  const { op: name, type, args, range } = value;
  if (isInteger(type))
    return op(`i64.extend_i32_${type === 'i32' ? 's' : 'u'}`, emitter.lanesOf(value).parts[0]);
  if (type !== 'f64' || depth > 6 || !wholeWithin(range, -EXACT, EXACT)) return undefined;
  if (name === 'const') return withNumber('i64.const', value.number);
  if (name !== 'convert' && name !== 'add' && name !== 'sub' && name !== 'mul') return undefined;
  const operands = args.map((arg) => asInteger(emitter, arg, depth + 1));
  if (!operands.every((operand) => operand !== undefined)) return undefined;
  return name === 'convert' ? operands[0] : op(`i64.${name}`, ...operands);
}

const fromFloats: FromFloat = (emitter, value, mask, length, failIf) => {
  const { strip } = emitter;
  const { range } = value;
  const parts = strip.keepVectors(
    strip.only(mask, convertLanes(strip, emitter.lanesOf(value), 'f64', range).parts),
  );
  const limit = op('f64x2.splat', op('f64.convert_i32_u', length));
  const checks = parts.flatMap((x) => [
    op('f64x2.lt', x, limit),
    ...(range.min < 0 ? [op('f64x2.ge', x, ZEROS)] : []),
    ...(range.whole ? [] : [op('f64x2.eq', op('f64x2.trunc', x), x)]),
  ]);
  failIf(
    op(
      'i32.eqz',
      op(
        'i32x4.all_true',
        tree(checks, (a, b) => op('v128.and', a, b)),
      ),
    ),
  );
  return strip.keep(
    varying('u32', lowHalves(parts.map((x) => op('f64x2.add', x, vectorConstant('f64', SHIFTER))))),
  );
};
