import { DONE, type Steps } from '../engine/request.ts';
import { operandOf, type ArrayOperand, type Operand } from '../reduction/operand.ts';
import type { Team } from '../team.ts';
import { checkOptions } from '../values/show.ts';
import type { Collective } from './call.ts';
import { inOneRound } from './one-round.ts';
import type { Options } from './options.ts';
import { isSliced, reduceOperandSlices } from './slices.ts';

export function* scan(
  call: Collective,
  data: unknown,
  op: unknown,
  options: Options | undefined,
  isExclusive: boolean,
): Steps<unknown> {
  checkOptions(options);
  const reach = isExclusive ? 'exclusive' : 'inclusive';
  const round = inOneRound(call, data, op, options?.into, reach);
  if (round) return yield* round;
  const team = call.group.everyone;
  const hasResult = !isExclusive || team.place > 0;
  const operand = operandOf(data, op, hasResult ? options?.into : undefined);
  if (!hasResult) operand.keepPrivate();
  call.begin(operand);
  if (team.place === 0) operand.normalise();
  if (isSliced(operand, team, reach)) {
    yield* reduceOperandSlices(call, team, operand, reach, 0, hasResult ? operand.output() : undefined);
  } else {
    if (isExclusive) yield* shift(call, team, operand);
    if (hasResult) yield* byDoubling(call, team, isExclusive ? 1 : 0, operand);
  }
  call.end();
  return hasResult ? operand.result() : operand.discard();
}

/** Each place takes the operand of the one before, which turns an inclusive scan into an exclusive one. */
function* shift(call: Collective, { place, size, ranks }: Team, operand: Operand): Steps<void> {
  const isLast = place === size - 1;
  const sent = isLast ? DONE : call.send(ranks[place + 1], operand.parcel());
  if (place === 0) return yield sent;
  const received = call.receive(ranks[place - 1], isLast ? operand.output() : operand.inbox());
  yield received;
  yield sent;
  operand.replace(received);
}

/** Over the places from `first` on: ⌈log N⌉ steps, after each of which a prefix reaches twice as far back. */
function* byDoubling(
  call: Collective,
  { place, size, ranks }: Team,
  first: number,
  operand: Operand,
): Steps<void> {
  for (let distance = 1; distance < size - first; distance *= 2) {
    const sent = place + distance < size ? call.send(ranks[place + distance], operand.parcel()) : DONE;
    const received =
      place - distance >= first ? call.receive(ranks[place - distance], operand.inbox()) : undefined;
    yield sent;
    if (received === undefined) continue;
    if (operand.wantsKernels) yield* (operand as ArrayOperand).prepare();
    yield received;
    operand.absorb(received, true);
  }
}
