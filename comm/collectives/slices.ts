// Large reductions. Each rank reduces one slice of all the arrays, and gives it to the ranks that need it, so
// about 2n bytes pass through a rank however many ranks there are.
import type { TypedArray } from '../../system/typed-array.ts';
import { all, type Request, type Steps } from '../engine/request.ts';
import { Fold } from '../reduction/fold.ts';
import { ArrayOperand, type Operand } from '../reduction/operand.ts';
import { borrow, giveBack } from '../reduction/scratch.ts';
import type { Workbench } from '../reduction/workbench.ts';
import { shareOf, type Team } from '../team.ts';
import { tuning } from '../tuning.ts';
import { ELEMENT_BYTES } from '../values/parcel.ts';
import type { Collective } from './call.ts';
import { hears, type Plan } from './plan.ts';
import { onHost } from './slices-on-host.ts';

/** The least of a slice that one round of messages carries. */
const LEAST_ROUND_BYTES = 256 * 1024;

/** A scan's two algorithms group their terms differently, so its choice must not depend on the lane. */
export function isSliced(operand: Operand, team: Team, isScan = false): operand is ArrayOperand {
  const from = team.sharesMemory || isScan ? tuning.directSlicesFrom : tuning.slicesFrom;
  return operand instanceof ArrayOperand && operand.byteLength >= from && team.size > 1;
}

export function* reduceSlices(call: Collective, team: Team, operand: ArrayOperand, plan: Plan): Steps<void> {
  const bench = operand.bench ?? (yield* operand.prepare());
  const isMapped = team.sharesMemory && call.group.peers[team.rankAfter(1)].memory!.mapsHeap;
  if (isMapped && (yield* onHost(call, team, bench, operand, plan))) return;
  yield* byMessages(call, team, bench, operand, plan);
}

/** Pairwise messages, N − 1 each way and then as many back, in rounds that bound the scratch memory. */
function* byMessages(
  call: Collective,
  team: Team,
  bench: Workbench,
  { code, type, length, array: input }: ArrayOperand,
  { extent, audience, output }: Plan,
): Steps<void> {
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
    const ownOutput = hears(audience, own, own) ? partOf(output!, own, audience !== 'owner') : undefined;
    const parts = ranks.map((_, place) => scratch.subarray(place * roundLength).subarray(0, ownInput.length));
    const receives = others.map((place) => call.receive(ranks[place], parts[place]));
    const open: Request[] = others.map((place) =>
      call.send(ranks[place], { type, array: partOf(input, place) }),
    );
    // A slice's result comes only after its owner has read this rank's part, so it may overwrite that.
    for (const place of others) {
      if (hears(audience, own, place)) open.push(call.receive(ranks[place], partOf(output!, place)));
    }
    yield* all(receives);

    const total = ownOutput ?? parts[own];
    const results = parts.map((part, place) =>
      place === own ? ownOutput : hears(audience, place, own) ? part : undefined,
    );
    const inputs = parts.map((part, place) => bench.own(place === own ? ownInput : part));
    const outputs = (extent === 'total' ? [total] : results).map((array) => array && bench.own(array));
    new Fold(bench, code, type, inputs, outputs).run(extent, 0, ownInput.byteLength);
    for (const place of others) {
      if (results[place])
        open.push(call.send(ranks[place], { type, array: extent === 'total' ? total : parts[place] }));
    }
    yield* all(open);
  }
  giveBack(type, scratch);
}
