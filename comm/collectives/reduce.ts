import type { Steps } from '../engine/request.ts';
import { operandOf, type ArrayOperand, type Operand } from '../reduction/operand.ts';
import { FUNCTION } from '../reduction/operators.ts';
import { childOf, headOf, type Team } from '../team.ts';
import { checkOptions } from '../values/show.ts';
import type { Collective } from './call.ts';
import { inOneRound } from './one-round.ts';
import type { Options } from './options.ts';
import { isSliced, reduceOperandSlices } from './slices.ts';

export function* reduce(
  call: Collective,
  data: unknown,
  op: unknown,
  options: Options | undefined,
): Steps<unknown> {
  checkOptions(options);
  const { group } = call;
  const root = call.rootedAt(options?.root);
  const round = inOneRound(call, data, op, options?.into, 'root');
  if (round) return yield* round;
  const isRoot = group.rank === root;
  const operand = operandOf(data, op, isRoot ? options?.into : undefined);
  if (!isRoot) operand.keepPrivate();
  call.begin(operand);
  if (group.size === 1) operand.normalise();
  if (group.hosts === undefined || operand.code === FUNCTION) {
    yield* reduceOver(call, group.everyone, root, operand);
  } else {
    const { neighbours } = group;
    const leader = group.leaderOf(neighbours.ranks, root);
    yield* reduceOver(call, neighbours, neighbours.ranks.indexOf(leader), operand);
    if (group.rank === leader) {
      const leaders = group.leaders(root);
      yield* reduceOver(call, leaders, leaders.ranks.indexOf(root), operand);
    }
  }
  call.end();
  return isRoot ? operand.result() : operand.discard();
}

/** Leaves the team's reduction in the operand at the place `root`. */
export function reduceOver(call: Collective, team: Team, root: number, operand: Operand): Steps<void> {
  if (!isSliced(operand, team, 'root')) return upTree(call, team, root, operand);
  const output = team.place === root ? operand.output() : undefined;
  return reduceOperandSlices(call, team, operand, 'root', root, output);
}

/** A tree: ⌈log N⌉ steps, each with a whole array. */
function* upTree(
  call: Collective,
  { levels, place, ranks }: Team,
  root: number,
  operand: Operand,
): Steps<void> {
  for (let index = 0; index < levels.length; index++) {
    const level = levels[index];
    const child = childOf(level, root);
    if (place === child)
      return yield call.send(ranks[headOf(level.start, level.end, root)], operand.parcel());
    const received = call.receive(ranks[child], operand.inbox());
    if (operand.wantsKernels) yield* (operand as ArrayOperand).prepare();
    yield received;
    operand.absorb(received, child < place);
  }
}
