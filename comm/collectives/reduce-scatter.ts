import type { TypedArray } from '../../system/typed-array.ts';
import type { Steps } from '../engine/request.ts';
import { operandOf } from '../reduction/operand.ts';
import { shareOf } from '../team.ts';
import { apartFrom, filled, fits, resultOf } from '../values/into.ts';
import { arrayCode, newArray } from '../values/parcel.ts';
import { checkOptions, show } from '../values/show.ts';
import { allreduceOperand } from './allreduce.ts';
import type { Collective } from './call.ts';
import { inOneRound } from './one-round.ts';
import type { Options } from './options.ts';
import { isSliced, reduceOperandSlices } from './slices.ts';

export function* reduceScatter(
  call: Collective,
  data: TypedArray,
  op: unknown,
  options: Options | undefined,
): Steps<unknown> {
  checkOptions(options);
  const type = arrayCode(data);
  if (type < 0) throw new TypeError(`reduceScatter takes a typed array, not ${show(data)}`);
  const team = call.group.everyone;
  const into = options?.into;
  const round = inOneRound(call, data, op, into, 'share');
  if (round) return yield* round;
  const operand = operandOf(data, op, undefined);
  call.begin(operand);
  if (isSliced(operand, team, 'share')) {
    const { count } = shareOf(data.length, team.size, team.place);
    const isPlaced = into !== undefined && fits(into, 0, type, count);
    const output = isPlaced ? filled(into, count) : newArray(type, count);
    operand.array = apartFrom(output, operand).array;
    yield* reduceOperandSlices(call, team, operand, 'share', 0, output);
    call.end();
    return resultOf({ type, array: output }, into, false);
  }
  // A small array costs latency, not bytes, and a function needs whole arrays.
  operand.keepPrivate();
  yield* allreduceOperand(call, operand);
  call.end();
  const whole = operand.parcel();
  const { start, count } = shareOf(whole.array.length, team.size, team.place);
  const result = resultOf({ type, array: whole.array.subarray(start, start + count) }, into, true);
  operand.discard();
  return result;
}
