// The last step of gather, allgather and exchange: a part from every rank becomes the caller's result.
import type { TypedArray } from '../../system/typed-array.ts';
import { all, Receive, State, type Request, type Steps } from '../engine/request.ts';
import { filled, fits, misfit } from '../values/into.ts';
import { copyInto, unpack, unpackCopy, type Parcel } from '../values/parcel.ts';
import type { Parts } from './bundle.ts';
import type { Collective } from './call.ts';

/**
 * Receives the parts that are missing, and gives a list of all the values, or `into` with them joined.
 * No part that is present may overlap `into`. The call ends here, once `sends` are done too.
 */
export function* collect(
  call: Collective,
  parts: Parts,
  into: TypedArray | undefined,
  sends: readonly Request[],
): Steps<unknown> {
  const { size, rank: own } = call.group;
  let at = 0;
  let ownAt = 0;
  let stranger: Parcel | undefined;
  let isArriving = false;
  for (let rank = 0; rank < size; rank++) {
    let part = parts[rank];
    let length: number;
    if (part === undefined) {
      const received = (part = parts[rank] = call.receive(rank, into, at));
      // The next part's place is known as soon as this one's length is.
      received.goal = State.Matched;
      if (into !== undefined) yield received;
      received.goal = State.Done;
      isArriving ||= received.state !== State.Done;
      length = received.length;
    } else {
      length = part.array.length;
      if (rank === own) ownAt = at;
    }
    if (into === undefined) continue;
    if (!fits(into, 0, part.type, 0)) stranger ??= part;
    else if (rank !== own && !(part instanceof Receive) && at + length <= into.length)
      copyInto(into, part.array, at);
    at += length;
  }
  // Its own part comes last, so that no peer waits for that copy.
  if (into !== undefined && stranger === undefined && at <= into.length)
    copyInto(into, parts[own]!.array, ownAt);
  if (isArriving) yield* all(parts.filter((part) => part instanceof Receive));
  if (sends.length > 0) yield* all(sends);
  call.end();
  if (into === undefined)
    return parts.map((part) => (part instanceof Receive ? unpack(part) : unpackCopy(part!)));
  if (stranger !== undefined) throw misfit(into, stranger.type, stranger.array.length);
  if (at > into.length) throw misfit(into, parts[own]!.type, at);
  return filled(into, at);
}

/** A list with a gap for every rank. */
export function noParts(size: number): Parts {
  const parts: Parts = [];
  for (let rank = 0; rank < size; rank++) parts.push(undefined);
  return parts;
}

/** Keeps a request if it must be waited for. */
export function track(open: Request[], request: Request): void {
  if (request.state !== State.Done) open.push(request);
}
