import { State, type Steps } from '../engine/request.ts';
import { apartFrom, resultOf } from '../values/into.ts';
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
  if (source < 0)
    throw new RangeError(`\`perm\` must hold each rank from 0 to ${size - 1} once, not ${show(perm)}`);
  const into = options?.into;
  const own = apartFrom(into, call.pack(data));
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

/** For each rank, the number of the last check that found it in a `perm`. */
const lastSeen: number[] = [];
let checks = 0;

/** The rank that sends to `rank`, or -1 unless `perm` holds each rank once. */
export function sourceIn(perm: ArrayLike<number>, rank: number, size: number): number {
  if (perm?.length !== size) return -1;
  while (lastSeen.length < size) lastSeen.push(0);
  checks++;
  let found = -1;
  for (let source = 0; source < size; source++) {
    const dest = perm[source];
    if (!Number.isInteger(dest) || dest < 0 || dest >= size || lastSeen[dest] === checks) return -1;
    lastSeen[dest] = checks;
    if (dest === rank) found = source;
  }
  return found;
}
