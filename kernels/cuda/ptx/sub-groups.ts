// Moves values between the lanes of a sub-group, which is half a warp.
import { SUB_GROUP_SIZE } from '../../kernel.ts';
import { identityOf, type Combiner, type Type, type Value } from '../../language/ir.ts';
import { combine, convert, select } from './arithmetic.ts';
import { bankOf, type Code, type Operand, type Register } from './code.ts';
import type { Frame } from './frame.ts';
import { toIndex } from './indices.ts';

/** The operand of `shfl` that makes it count lanes within each half of the warp. */
const WITHIN_HALF = (32 - SUB_GROUP_SIZE) << 8;
const WHOLE = 2 ** SUB_GROUP_SIZE - 1;

/** The lanes of `mask` for which `test` holds, once all of them have come here. */
export function ballot(code: Code, test: Register, mask: Register): Register {
  return code.op('and.b32', code.op('vote.sync.ballot.b32', test, mask), mask);
}

/** `x` as it is in a lane of the warp, or in the one that another mode of `shfl` picks. */
export function fromLane(
  code: Code,
  x: Register,
  type: Type,
  lane: Operand,
  mask: Register,
  [mode, limits]: [string, number] = ['idx', 31],
): Register {
  const move = (bits: Register): Register => code.op(`shfl.sync.${mode}.b32`, bits, lane, limits, mask);
  if (type === 'f64') return code.op('mov.b64', `{${code.split(x).map(move).join(', ')}}`);
  return type === 'bool' ? convert(code, move(convert(code, x, type, 'i32')), 'i32', type) : move(x);
}

export function lowestLane(code: Code, mask: Register): Register {
  return code.op('clz.b32', code.op('brev.b32', mask));
}

/** Runs `body` for each lane of the mask, in order. */
export function eachLane(code: Code, mask: Register, body: (lane: Register) => void): void {
  const rest = code.op('mov.b32', mask);
  code.while(
    () => code.op('setp.ne.u32', rest, 0),
    () => {
      body(lowestLane(code, rest));
      code.emit('and.b32', rest, rest, code.op('sub.u32', rest, 1));
    },
  );
}

/** The lane of the warp at which the sub-group starts. */
function firstLane(frame: Frame): Register {
  return frame.code.op('and.b32', frame.special('laneid'), SUB_GROUP_SIZE);
}

/** The lanes of the sub-group that stand for work-items. */
export function existingLanes(frame: Frame): Register {
  const { code } = frame;
  return code.invariant(existingLanes, () => {
    const before = code.op('and.b32', frame.special('tid.x'), -SUB_GROUP_SIZE);
    const count = code.op('min.u32', code.op('sub.u32', frame.groupSize, before), SUB_GROUP_SIZE);
    return code.op('shl.b32', code.op('sub.u32', code.op('shl.b32', 1, count), 1), firstLane(frame));
  });
}

export function shuffle(frame: Frame, value: Value, [x, given]: Register[], mask: Register): Register {
  const { code } = frame;
  const { type } = value.args[1];
  const [index, beyond] = toIndex(code, given, type, code.constant(SUB_GROUP_SIZE, 'u32'));
  const lane = code.op('add.u32', firstLane(frame), index);
  const absent = code.op('setp.eq.u32', code.op('and.b32', code.op('shr.u32', mask, lane), 1), 0);
  frame.failIf(code.op('or.pred', beyond, absent), frame.siteOf('badLane', value), () => [
    convert(code, given, type, 'f64'),
  ]);
  return fromLane(code, x, value.type, lane, mask);
}

/** A reduction or a scan: by doubling steps in a whole sub-group, and lane by lane in one with gaps. */
export function acrossLanes(
  frame: Frame,
  { op, name, type }: Value,
  [x]: Register[],
  mask: Register,
): Register {
  const { code } = frame;
  const move = `mov.${bankOf(type)}`;
  const own = frame.special('laneid');
  const result = code.op(move, code.constant(identityOf(name as Combiner, type), type));
  /** A scan takes a term only if `earlier` gives true. */
  const take = (term: Register, earlier: () => Register): void => {
    const both = combine(code, name, type, term, result);
    code.emit(move, result, op === 'scan' ? select(code, type, earlier(), both, result) : both);
  };
  const whole = code.op('setp.eq.u32', code.op('shr.u32', mask, firstLane(frame)), WHOLE);
  code.if(whole, () => {
    const how: [string, number] = op === 'scan' ? ['up', WITHIN_HALF] : ['bfly', WITHIN_HALF | 31];
    code.emit(move, result, x);
    for (let step = 1; step < SUB_GROUP_SIZE; step *= 2) {
      take(fromLane(code, result, type, step, mask, how), () =>
        code.op('setp.ge.u32', code.op('and.b32', own, SUB_GROUP_SIZE - 1), step),
      );
    }
  });
  code.if(code.op('not.pred', whole), () =>
    eachLane(code, mask, (lane) =>
      take(fromLane(code, x, type, lane, mask), () => code.op('setp.le.u32', lane, own)),
    ),
  );
  return result;
}
