// Small reductions among a few ranks of one host: each sends straight to those that need its data, and they
// do all the arithmetic. One step costs least there, above all when the ranks take turns on the cores.
import type { TypedArray } from '../../system/typed-array.ts';
import { all, type Receive, type Request, type Steps } from '../engine/request.ts';
import { isPrefix, TERMS_BYTES, termsFor, type Reach, type Terms } from '../reduction/terms.ts';
import { openWorkbench, workbenchIfOpen } from '../reduction/workbench.ts';
import { shareOf, type Share, type Team } from '../team.ts';
import { tuning } from '../tuning.ts';
import { placeInto } from '../values/into.ts';
import { ELEMENT_BYTES, newArray, pack, unpack, type Parcel } from '../values/parcel.ts';
import { spread } from './broadcast.ts';
import { isFlat } from './bundle.ts';
import type { Collective } from './call.ts';
import { track } from './collect.ts';
import { isLed } from './notices.ts';

export function isOneRound(team: Team, byteLength: number, reach: Reach): boolean {
  const { size } = team;
  // A sliced scan groups its terms differently, and other lanes would take one. Between two ranks, an exclusive
  // scan is a plain message.
  const isLongScan =
    isPrefix(reach) && (size > 2 || reach === 'exclusive') && byteLength >= tuning.directSlicesFrom;
  // Slices pay sooner where one round would leave all the arithmetic to one rank.
  const copies = reach === 'all' || reach === 'share' ? Math.max(2, size - 1) : 2 * (size - 1);
  const isShort = byteLength * copies <= Math.min(tuning.ringsUpTo, TERMS_BYTES / 2);
  return isShort && !isLongScan && team.sharesMemory && size > 1 && isFlat(team);
}

/** Whether the call must first wait for the kernels to load. */
export function lacksKernels(byteLength: number): boolean {
  return byteLength >= tuning.simdFrom && workbenchIfOpen() === undefined;
}

/** Whether rank 0 alone reduces, and then sends the result to the others. */
export function isLedReduction(team: Team, reach: Reach): boolean {
  return reach === 'all' && isLed(team);
}

/** How many ranks' data, from rank 0 on, a rank reduces. */
export function termCount(team: Team, reach: Reach, rank: number, root: number): number {
  if (isPrefix(reach)) return reach === 'inclusive' ? rank + 1 : rank;
  const reducer = reach === 'root' ? root : isLedReduction(team, reach) ? 0 : rank;
  return rank === reducer ? team.size : 0;
}

/** The elements of each rank's data that a rank reduces. */
export function partFor({ size }: Team, reach: Reach, rank: number, length: number): Share {
  return reach === 'share' ? shareOf(length, size, rank) : { start: 0, count: length };
}

/** The steps of the whole call, if one round suits it. */
export function inOneRound(
  call: Collective,
  data: unknown,
  op: unknown,
  into: TypedArray | undefined,
  reach: Reach,
): Steps<unknown> | undefined {
  const terms = termsFor(data, op);
  if (terms === undefined) return undefined;
  const { array } = pack(data);
  const isSuited = isOneRound(call.group.everyone, array.length * ELEMENT_BYTES[terms.type], reach);
  return isSuited ? round(call, terms, array, into, reach) : undefined;
}

function* round(
  call: Collective,
  terms: Terms,
  array: TypedArray,
  into: TypedArray | undefined,
  reach: Reach,
): Steps<unknown> {
  const { rank: own, size, everyone } = call.group;
  const elementsFor = (rank: number): TypedArray => {
    const { start, count } = partFor(everyone, reach, rank, array.length);
    return count === array.length ? array : array.subarray(start, start + count);
  };
  call.shape |= terms.shape;
  call.length = array.length;
  call.begin();
  const open: Request[] = [];
  for (let step = 1; step < size; step++) {
    const rank = everyone.rankAfter(step);
    if (own >= termCount(everyone, reach, rank, call.root)) continue;
    track(open, call.send(rank, { type: terms.elementType, array: elementsFor(rank) }));
  }
  const parts: { array: TypedArray }[] = [];
  for (let rank = 0; rank < termCount(everyone, reach, own, call.root); rank++) {
    const received = rank === own ? undefined : call.receive(rank);
    if (received) track(open, received);
    parts.push(received ?? { array: elementsFor(own) });
  }
  const isFollower = isLedReduction(everyone, reach) && own > 0;
  let total: Parcel | undefined = isFollower ? call.receive(0) : undefined;
  if (isFollower) track(open, total as Receive);
  if (lacksKernels(array.byteLength)) yield* openWorkbench();
  yield* all(open);
  if (parts.length > 0) {
    for (const [place, part] of parts.entries()) terms.set(place, part.array, 0);
    total = { type: terms.elementType, array: newArray(terms.elementType, parts[0].array.length) };
    terms.fold(parts.length, total.array.length, reach, total.array);
    if (isLedReduction(everyone, reach)) yield* spread(call, everyone, 0, total, undefined);
  }
  call.end();
  const result = total && { type: terms.type, array: total.array };
  return result && (into === undefined ? unpack(result) : placeInto(into, result));
}
