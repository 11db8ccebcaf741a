// Large reductions. Each rank reduces one slice of all the arrays, and gives it to the ranks that need it, so
// about 2n bytes pass through a rank however many ranks there are.
import { setImmediate } from 'node:timers/promises';
import type { TypedArray } from '../../system/typed-array.ts';
import { all, until, type Request, type Steps } from '../engine/request.ts';
import { Fold, type Extent } from '../reduction/fold.ts';
import { ArrayOperand, type Operand } from '../reduction/operand.ts';
import { borrow, giveBack } from '../reduction/scratch.ts';
import type { Region, Workbench } from '../reduction/workbench.ts';
import { shareOf, type Team } from '../team.ts';
import { tuning } from '../tuning.ts';
import { ELEMENT_BYTES, NOTICE } from '../values/parcel.ts';
import { allgatherParcels } from './allgather.ts';
import { synchronise } from './barrier.ts';
import type { Collective } from './call.ts';

/** Which places get a slice's result: all, all after the first, the slice's own, or the one named. */
export type Audience = 'all' | 'later' | 'owner' | number;

/** What a sliced reduction is to do. */
export interface Plan {
  readonly extent: Extent;
  readonly audience: Audience;
  /** This rank's result: only its own slice for 'owner', and none if it is not in the audience. */
  readonly output: TypedArray | undefined;
}

/** The least of a slice that one round of messages carries. */
const LEAST_ROUND_BYTES = 256 * 1024;

/** A scan's two algorithms group their terms differently, so its choice must not depend on the lane. */
export function isSliced(operand: Operand, team: Team, isScan = false): operand is ArrayOperand {
  const from = team.sharesMemory || isScan ? tuning.directSlicesFrom : tuning.slicesFrom;
  return operand instanceof ArrayOperand && operand.byteLength >= from && team.size > 1;
}

function hears(audience: Audience, place: number, slice: number): boolean {
  if (audience === 'all') return true;
  return audience === 'later' ? place > 0 : place === (audience === 'owner' ? slice : audience);
}

export function* reduceSlices(call: Collective, team: Team, operand: ArrayOperand, plan: Plan): Steps<void> {
  const bench = yield* operand.prepare();
  if (team.sharesMemory && (yield* inPlace(call, team, bench, operand, plan))) return;
  yield* byMessages(call, team, bench, operand, plan);
}

/** Reads and writes the other ranks' arrays where they lie. False if one is out of reach. */
function* inPlace(
  call: Collective,
  team: Team,
  bench: Workbench,
  { code, type, length, array: input }: ArrayOperand,
  { extent, audience, output }: Plan,
): Steps<boolean> {
  const { peers } = call.group;
  const anyMemory = peers[team.rankAfter(1)].memory!;
  const locations = new Float64Array(2);
  locations[0] = anyMemory.locate(input);
  locations[1] = output && audience !== 'owner' ? anyMemory.locate(output) : NaN;
  const everyone = yield* allgatherParcels(call, team, { type: NOTICE, array: locations });
  for (const { array } of everyone) if (array[0] === 0 || array[1] === 0) return false;

  const { start, count } = shareOf(length, team.size, team.place);
  const skipped = start * ELEMENT_BYTES[type];
  const inputs: Region[] = [];
  const outputs: (Region | undefined)[] = [];
  for (let place = 0; place < team.size; place++) {
    const { memory } = peers[team.ranks[place]];
    const theirs = everyone[place].array as Float64Array;
    const isHeard = hears(audience, place, team.place);
    if (memory) {
      call.group.engine.onDirectCopy?.(
        peers[team.ranks[place]].rank,
        (shareOf(length, team.size, place).count + (isHeard ? count : 0)) * ELEMENT_BYTES[type],
      );
      inputs.push(bench.theirs(memory, theirs[0], skipped));
      outputs.push(isHeard ? bench.theirs(memory, theirs[1], skipped) : undefined);
    } else {
      inputs.push(bench.own(input, type, start));
      outputs.push(isHeard ? bench.own(output!, type, audience === 'owner' ? 0 : start) : undefined);
    }
  }
  const fold = new Fold(bench, code, type, inputs, outputs);
  const byteLength = count * ELEMENT_BYTES[type];
  const roundBytes = Math.ceil(tuning.roundBytes / team.size / 64) * 64;
  for (let at = 0; at < byteLength; at += roundBytes) {
    if (at > 0) yield* until(setImmediate());
    fold.run(extent, at, Math.min(byteLength, at + roundBytes));
  }
  yield* synchronise(call, team);
  return true;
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
    const inputs = parts.map((part, place) => bench.own(place === own ? ownInput : part, type));
    const outputs = (extent === 'total' ? [total] : results).map((array) => array && bench.own(array, type));
    new Fold(bench, code, type, inputs, outputs).run(extent, 0, ownInput.byteLength);
    for (const place of others) {
      if (results[place])
        open.push(call.send(ranks[place], { type, array: extent === 'total' ? total : parts[place] }));
    }
    yield* all(open);
  }
  giveBack(type, scratch);
}
