import { State, type Steps } from '../engine/request.ts';
import { apartFrom, resultOf } from '../values/into.ts';
import { pack } from '../values/parcel.ts';
import { checkOptions, show } from '../values/show.ts';
import type { Collective } from './call.ts';
import type { Options } from './options.ts';
import { permutationCode } from './signature.ts';

/** One message each way. */
export function* permute(
  call: Collective,
  data: unknown,
  perm: ArrayLike<number>,
  options: Options | undefined,
): Steps<unknown> {
  checkOptions(options);
  const { rank, size } = call.group;
  const source = sourceIn(perm, rank, size);
  const into = options?.into;
  const own = apartFrom(into, pack(data));
  call.length = permutationCode(perm);
  call.begin();
  if (source === rank) {
    call.end();
    return resultOf(own, into, true);
  }
  const sent = call.send(perm[rank], own);
  const received = call.receive(source, into);
  yield received;
  if (sent.state !== State.Done) yield sent;
  call.end();
  return resultOf(received, into, false);
}

/** The rank that sends to `rank`. Throws unless `perm` holds each rank once. */
function sourceIn(perm: ArrayLike<number>, rank: number, size: number): number {
  const sources = new Array<number | undefined>(size);
  let isValid = perm?.length === size;
  for (let source = 0; isValid && source < size; source++) {
    const dest = perm[source];
    isValid = Number.isInteger(dest) && dest >= 0 && dest < size && sources[dest] === undefined;
    sources[dest] = source;
  }
  if (isValid) return sources[rank]!;
  throw new RangeError(`\`perm\` must hold each rank from 0 to ${size - 1} once, not ${show(perm)}`);
}
