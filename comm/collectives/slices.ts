// Large reductions. Each rank reduces one slice of all the arrays, and gives it to the ranks that need it, so
// about 2n bytes pass through a rank however many ranks there are.
import { setImmediate } from 'node:timers/promises';
import type { TypedArray } from '../../system/typed-array.ts';
import { all, until, type Request, type Steps } from '../engine/request.ts';
import { Fold } from '../reduction/fold.ts';
import { ArrayOperand, type Operand } from '../reduction/operand.ts';
import { borrow, giveBack } from '../reduction/scratch.ts';
import { isPrefix, type Reach } from '../reduction/terms.ts';
import { openWorkbench, workbenchIfOpen, type Workbench } from '../reduction/workbench.ts';
import { shareOf, type Team } from '../team.ts';
import { tuning } from '../tuning.ts';
import { ELEMENT_BYTES } from '../values/parcel.ts';
import { synchronise } from './barrier.ts';
import type { Collective } from './call.ts';
import { shareNotices } from './notices.ts';
import { hears, type Plan } from './plan.ts';
import { HostSlices } from './slices-on-host.ts';

/** The least of a slice that one round of messages carries. */
const LEAST_ROUND_BYTES = 256 * 1024;

/** A scan's two algorithms group their terms differently, so its choice must not depend on the lane. */
export function isLongEnough(team: Team, byteLength: number, reach: Reach): boolean {
  // Between two ranks, an exclusive scan is one message at any size.
  if (team.size < (reach === 'exclusive' ? 3 : 2)) return false;
  return byteLength >= (team.sharesMemory || isPrefix(reach) ? tuning.directSlicesFrom : tuning.slicesFrom);
}

export function isSliced(operand: Operand, team: Team, reach: Reach): operand is ArrayOperand {
  return operand instanceof ArrayOperand && isLongEnough(team, operand.byteLength, reach);
}

/** Leaves the result in the operand, at the places that get one. */
export function* reduceOperandSlices(
  call: Collective,
  team: Team,
  operand: ArrayOperand,
  reach: Reach,
  root: number,
  output: TypedArray | undefined,
): Steps<void> {
  const { code, type, array: input } = operand;
  yield* reduceSlices(call, team, { code, type, reach, root, input, output });
  if (output) operand.array = output;
}

/** Gives the plan's output. On one host, the ranks first show each other their arrays, and then keep in step. */
export function* reduceSlices(call: Collective, team: Team, plan: Plan): Steps<TypedArray | undefined> {
  const bench = workbenchIfOpen() ?? (yield* openWorkbench());
  if (!team.sharesMemory || !call.group.peers[team.rankAfter(1)].memory!.mapsHeap)
    return yield* byMessages(call, team, bench, plan);
  const slices = HostSlices.take(bench);
  slices.begin(call.group, team, plan);
  yield* shareNotices(call, team, slices.notice, slices.notices);
  const isPossible = slices.agree();
  while (isPossible && slices.step()) {
    if (slices.isTurnDue) yield* until(setImmediate());
    yield* synchronise(call, team);
  }
  slices.end();
  return isPossible ? plan.output : yield* byMessages(call, team, bench, plan);
}

/** Pairwise messages, N − 1 each way and then as many back, in rounds that bound the scratch memory. */
function* byMessages(
  call: Collective,
  team: Team,
  bench: Workbench,
  plan: Plan,
): Steps<TypedArray | undefined> {
  const { code, type, reach, input, output } = plan;
  const { length } = input;
  const { size, place: own, ranks } = team;
  const longest = Math.ceil(length / size);
  const roundBytes = Math.max(tuning.roundBytes / size, Math.min(LEAST_ROUND_BYTES, tuning.roundBytes));
  const roundLength = Math.min(longest, Math.ceil(roundBytes / ELEMENT_BYTES[type]));
  const scratch = borrow(type, roundLength * size);
  const others = ranks.slice(1).map((_, step) => (own + step + 1) % size);
  for (let done = 0; done < longest; done += roundLength) {
    const partOf = (array: TypedArray, slice: number, isWhole = true): TypedArray => {
      const { start, count } = shareOf(length, size, slice);
      const from = isWhole ? start : 0;
      return array.subarray(from + Math.min(done, count), from + Math.min(done + roundLength, count));
    };
    const ownInput = partOf(input, own);
    const ownOutput = hears(plan, own, own) ? partOf(output!, own, reach !== 'share') : undefined;
    const parts = ranks.map((_, place) => scratch.subarray(place * roundLength).subarray(0, ownInput.length));
    const receives = others.map((place) => call.receive(ranks[place], parts[place]));
    const open: Request[] = others.map((place) =>
      call.send(ranks[place], { type, array: partOf(input, place) }),
    );
    // A slice's result comes only after its owner has read this rank's part, so it may overwrite that.
    for (const place of others) {
      if (hears(plan, own, place)) open.push(call.receive(ranks[place], partOf(output!, place)));
    }
    yield* all(receives);

    const total = ownOutput ?? parts[own];
    const results = parts.map((part, place) =>
      place === own ? ownOutput : hears(plan, place, own) ? part : undefined,
    );
    const inputs = parts.map((part, place) => bench.own(place === own ? ownInput : part));
    const outputs = (isPrefix(reach) ? results : [total]).map((array) => array && bench.own(array));
    new Fold(bench, code, type, inputs, outputs).run(reach, ownInput.byteLength);
    for (const place of others) {
      if (results[place])
        open.push(call.send(ranks[place], { type, array: isPrefix(reach) ? parts[place] : total }));
    }
    yield* all(open);
  }
  giveBack(type, scratch);
  return output;
}
