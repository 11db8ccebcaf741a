// Checks indices, and turns them into integers.
import type { FaultKind } from '../faults.ts';
import { isFloat, isInteger, type Value } from '../language/ir.ts';
import { wholeWithin } from '../language/range.ts';
import { i32, op, withNumber, ZEROS, type Code } from './code.ts';
import { convertLanes, SHIFTER } from './convert.ts';
import type { Emitter } from './emitter.ts';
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

/** An index as an integer, once every active lane's is known to be within its bound. */
export interface Index extends Lanes {
  /** For a varying index whose lanes are evenly spaced: the first as a u32, and the step as an i32. */
  readonly spacing?: Spacing;
  /** Under a mask, with a stride of 1: emits what `build` does for a strip with inactive lanes beyond the bound. */
  atEdge?(build: (firstLane: Code, lastLane: Code) => void): void;
}

interface Spacing {
  readonly first: Code;
  readonly step: Code;
}

/** Under a mask, the index's stride is 0, 1 or varying, and a varying one is 0 in the inactive lanes. */
export function checkedIndex(
  emitter: Emitter,
  value: Value,
  mask: Mask,
  bound: Bound,
  checked = true,
): Index {
  const { strip, frame } = emitter;
  const { code } = strip;
  let index = emitter.lanesOf(value);
  if (isInteger(index.type) && mask && index.stride !== 0 && index.stride !== 1) {
    index = strip.keep(varying(index.type, strip.only(mask, strip.vectors(index))));
  }
  const failIf = (condition: Code): void => {
    if (checked) frame.failIf(condition, bound.fault, strip, mask, bound.user, index);
  };
  if (isFloat(index.type)) {
    return (isVarying(index.stride) ? fromFloats : fromFloat)(emitter, value, mask, bound.length, failIf);
  }
  const derived = (name: string, make: () => Code): Code =>
    bound.length.op === 'i32.const' ? make() : frame.invariant(`${name} ${String(bound.name)}`, 'i32', make);
  // As a u32, a negative i32 is 2³¹ or more.
  const signed = index.type === 'i32' && (value.range.min < 0 || index.stride !== 0);
  const limit = signed
    ? derived('signed', () => op('select', i32(2 ** 31), bound.length, op('i32.lt_s', bound.length, i32(0))))
    : bound.length;
  const beyond = (lane: Code): Code => op('i32.ge_u', lane, limit);
  const [first] = index.parts;
  const last = strip.width - 1;
  if (isVarying(index.stride)) {
    const spacing = !mask && index.type === 'i32' ? spacingOf(emitter, value) : undefined;
    if (spacing) {
      const reach = op('i64.mul', op('i64.extend_i32_s', spacing.step), withNumber('i64.const', last));
      failIf(beyond(spacing.first));
      failIf(
        op(
          'i64.ge_u',
          op('i64.add', op('i64.extend_i32_u', spacing.first), reach),
          op('i64.extend_i32_u', limit),
        ),
      );
      return { ...index, spacing };
    }
    const greatest = tree(index.parts, (a, b) => op('i32x4.max_u', a, b));
    failIf(op('v128.any_true', op('i32x4.ge_u', greatest, op('i32x4.splat', limit))));
    return index;
  }
  if (index.stride === 0) {
    failIf(beyond(first));
    return index;
  }
  const span = i32(last * Math.abs(index.stride));
  const room = (): Code => op('select', op('i32.sub', limit, span), i32(0), op('i32.gt_u', limit, span));
  const lowest = strip.lane(index, index.stride > 0 ? 0 : last);
  const reachesOut = op('i32.ge_u', lowest, derived(`room ${signed} ${span.number}`, room));
  if (!mask) {
    failIf(reachesOut);
    return index;
  }
  return {
    ...index,
    atEdge: (build) =>
      code.if(reachesOut, () => {
        const bits = code.keep('i32', strip.bits(mask));
        const ends = [op('i32.ctz', bits), op('i32.sub', i32(31), op('i32.clz', bits))];
        const [low, high] = ends.map((lane) => code.keep('i32', lane));
        failIf(op('i32.or', beyond(op('i32.add', first, low)), beyond(op('i32.add', first, high))));
        build(low, high);
      }),
  };
}

/** Finds the spacing of an integer such as `id * width + k`, whose step is known only at run time. */
function spacingOf(emitter: Emitter, value: Value, depth = 0): Spacing | undefined {
  const { op: name, type, args } = value;
  if (!isInteger(type) || depth > 6) return undefined;
  const { stride, parts } = emitter.lanesOf(value);
  if (!isVarying(stride)) return { first: parts[0], step: i32(stride) };
  if (name === 'convert') return spacingOf(emitter, args[0], depth + 1);
  if (name !== 'add' && name !== 'sub' && name !== 'mul' && name !== 'shl') return undefined;
  const [a, b] = args.map((arg) => spacingOf(emitter, arg, depth + 1));
  if (!a || !b) return undefined;
  const [leftSame, rightSame] = args.map((arg) => emitter.lanesOf(arg).stride === 0);
  const apply = (x: Code, y: Code): Code => emitter.strip.code.keep('i32', op(`i32.${name}`, x, y));
  const first = apply(a.first, b.first);
  if (name === 'add' || name === 'sub')
    return { first, step: rightSame ? a.step : leftSame && name === 'add' ? b.step : apply(a.step, b.step) };
  if (rightSame) return { first, step: apply(a.step, b.first) };
  return leftSame && name === 'mul' ? { first, step: apply(a.first, b.step) } : undefined;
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
