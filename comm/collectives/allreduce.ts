import { DONE, State, type Steps } from '../engine/request.ts';
import { operandOf, type ArrayOperand, type Operand } from '../reduction/operand.ts';
import { FUNCTION } from '../reduction/operators.ts';
import type { Team } from '../team.ts';
import { checkOptions } from '../values/show.ts';
import { spread } from './broadcast.ts';
import type { Collective } from './call.ts';
import { inOneRound } from './one-round.ts';
import type { Options } from './options.ts';
import { reduceOver } from './reduce.ts';
import { isSliced, reduceOperandSlices } from './slices.ts';

export function* allreduce(
  call: Collective,
  data: unknown,
  op: unknown,
  options: Options | undefined,
): Steps<unknown> {
  checkOptions(options);
  const round = inOneRound(call, data, op, options?.into, 'all');
  if (round) return yield* round;
  const operand = operandOf(data, op, options?.into);
  call.begin(operand);
  yield* allreduceOperand(call, operand);
  call.end();
  return operand.result();
}

export function allreduceOperand(call: Collective, operand: Operand): Steps<void> {
  const { hosts, everyone } = call.group;
  // Going by host would take a function's arguments out of rank order.
  if (hosts !== undefined && operand.code !== FUNCTION) return throughLeaders(call, operand);
  if (everyone.size === 1) operand.normalise();
  return allreduceOver(call, everyone, operand);
}

function* throughLeaders(call: Collective, operand: Operand): Steps<void> {
  const { neighbours } = call.group;
  const isLeader = neighbours.place === 0;
  yield* reduceOver(call, neighbours, 0, operand);
  if (isLeader) yield* allreduceOver(call, call.group.leaders(0), operand);
  const result = yield* spread(
    call,
    neighbours,
    0,
    isLeader ? operand.parcel() : undefined,
    operand.output(),
  );
  if (!isLeader) operand.replace(result);
}

function allreduceOver(call: Collective, team: Team, operand: Operand): Steps<void> {
  return isSliced(operand, team, 'all')
    ? reduceOperandSlices(call, team, operand, 'all', 0, operand.output())
    : byDoubling(call, team, operand);
}

/** Recursive doubling: ⌈log N⌉ steps, in each of which a range's two halves swap their whole reductions. */
function* byDoubling(call: Collective, { levels, place, ranks }: Team, operand: Operand): Steps<void> {
  if (operand.wantsKernels) yield* (operand as ArrayOperand).prepare();
  for (let index = 0; index < levels.length; index++) {
    const { start, middle, end } = levels[index];
    const half = middle - start;
    const isSecond = place >= middle;
    const partner = isSecond ? place - half : place + half;
    const parcel = operand.parcel();
    const sent = partner < end ? call.send(ranks[partner], parcel) : DONE;
    // The first half may have one place more, which the last place of all serves too.
    const sentToo = place === end - 1 && 2 * half > end - start ? call.send(ranks[middle - 1], parcel) : DONE;
    const received = call.receive(ranks[Math.min(partner, end - 1)], operand.inbox());
    yield received;
    if (sent.state !== State.Done) yield sent;
    if (sentToo.state !== State.Done) yield sentToo;
    operand.absorb(received, isSecond);
  }
}
