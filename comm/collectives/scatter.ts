import type { TypedArray } from '../../system/typed-array.ts';
import { all, type Request, type Steps } from '../engine/request.ts';
import { childOf, headOf, shareOf, type Team } from '../team.ts';
import { apartFrom, resultOf } from '../values/into.ts';
import { arrayCode, ELEMENT_BYTES, pack, STORAGE, type Parcel } from '../values/parcel.ts';
import { checkOptions, show } from '../values/show.ts';
import { bundle, bundled, isFlat, unbundle, type Parts } from './bundle.ts';
import type { Collective } from './call.ts';
import { track } from './collect.ts';
import type { Options } from './options.ts';

export function* scatter(call: Collective, data: unknown, options: Options | undefined): Steps<unknown> {
  checkOptions(options);
  const team = call.group.everyone;
  const root = call.rootedAt(options?.root);
  const into = options?.into;
  const parts = team.place === root ? cut(data, team.size, into) : undefined;
  call.begin();
  const isBundling = !isFlat(team);
  const inBundle = isBundling ? yield* scatterBundles(call, team, root, parts?.map(bundled)) : undefined;
  if (parts === undefined) {
    const received = inBundle ? undefined : call.receive(root, into);
    if (received) yield received;
    call.end();
    return resultOf(received ?? inBundle!, into, received === undefined);
  }
  const sends: Request[] = [];
  for (let step = 1; step < team.size; step++) {
    const rank = team.rankAfter(step);
    if (!isBundling || !bundled(parts[rank])) track(sends, call.send(rank, parts[rank]));
  }
  call.end();
  try {
    // The root copies its own part while the others take theirs.
    return resultOf(parts[root], into, true);
  } finally {
    if (sends.length > 0) yield* all(sends);
  }
}

/** A parcel for each rank, none of which overlaps `into`. */
export function cut(data: unknown, size: number, into: TypedArray | undefined): Parcel[] {
  const type = arrayCode(data);
  const parts: Parcel[] = [];
  if (type >= 0) {
    const { buffer, byteOffset, length } = data as TypedArray;
    for (let rank = 0; rank < size; rank++) {
      const { start, count } = shareOf(length, size, rank);
      const array = new STORAGE[type](buffer as ArrayBuffer, byteOffset + start * ELEMENT_BYTES[type], count);
      parts.push(buffer === into?.buffer ? apartFrom(into, { type, array }) : { type, array });
    }
    return parts;
  }
  if (!Array.isArray(data) || data.length !== size) {
    const given = Array.isArray(data) ? `${data.length} values` : show(data);
    throw new TypeError(`\`parts\` must be a typed array or an array of ${size} values, not ${given}`);
  }
  for (const part of data) parts.push(apartFrom(into, pack(part)));
  return parts;
}

/** Down a tree in ⌈log N⌉ steps. Gives this place's part. */
function* scatterBundles(
  call: Collective,
  team: Team,
  root: number,
  everyones: Parts | undefined,
): Steps<Parcel | undefined> {
  const sends: Request[] = [];
  let parts = everyones;
  for (const level of team.levels.toReversed()) {
    const head = headOf(level.start, level.end, root);
    const child = childOf(level, root);
    if (team.place === child) {
      const received = call.receive(team.ranks[head]);
      yield received;
      parts = unbundle(received);
    } else if (team.place === head) {
      const half = level.middle - level.start;
      const theirs = child < head ? parts!.splice(0, half) : parts!.splice(half);
      track(sends, call.send(team.ranks[child], bundle(theirs)));
    }
  }
  yield* all(sends);
  return parts![0];
}
