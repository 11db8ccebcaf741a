import type { TypedArray } from '../../system/typed-array.ts';
import { all, type Request, type Steps } from '../engine/request.ts';
import { childOf, headOf, shareOf, type Team } from '../team.ts';
import { tuning } from '../tuning.ts';
import { filled, fits, resultOf } from '../values/into.ts';
import { arrayCode, newArray, NOTICE, type Parcel } from '../values/parcel.ts';
import { checkOptions } from '../values/show.ts';
import { isFlat } from './bundle.ts';
import type { Collective } from './call.ts';
import { track } from './collect.ts';
import type { Options } from './options.ts';

export function* broadcast(call: Collective, data: unknown, options: Options | undefined): Steps<unknown> {
  checkOptions(options);
  const { group } = call;
  const root = call.rootedAt(options?.root);
  const into = options?.into;
  const isRoot = group.rank === root;
  let parcel = isRoot ? call.pack(data) : undefined;
  call.begin();
  if (group.hosts === undefined) {
    parcel = yield* spread(call, group.everyone, root, parcel, into);
  } else {
    const { neighbours } = group;
    const leader = group.leaderOf(neighbours.ranks, root);
    if (group.rank === leader) {
      const leaders = group.leaders(root);
      parcel = yield* spread(call, leaders, leaders.ranks.indexOf(root), parcel, into);
    }
    parcel = yield* spread(call, neighbours, neighbours.ranks.indexOf(leader), parcel, into);
  }
  call.end();
  return resultOf(parcel, into, isRoot);
}

/** Gives every place the root's parcel, in `into` if it fits. The root alone knows its size, and so chooses. */
export function spread(
  call: Collective,
  team: Team,
  root: number,
  parcel: Parcel | undefined,
  into: TypedArray | undefined,
): Steps<Parcel> {
  // Between two ranks, one message is the best way at any size.
  const isDirect = team.size <= 2 || (team.sharesMemory && isFlat(team));
  return (isDirect ? fromRoot : bySize)(call, team, root, parcel, into);
}

function* bySize(
  call: Collective,
  team: Team,
  root: number,
  parcel: Parcel | undefined,
  into: TypedArray | undefined,
): Steps<Parcel> {
  const isLarge = team.place === root && parcel!.array.byteLength >= tuning.spreadFrom;
  const notice = isLarge
    ? { type: NOTICE, array: Float64Array.of(parcel!.type, parcel!.array.length) }
    : parcel;
  const first = yield* downTree(call, team, root, notice, into);
  if (first.type !== NOTICE) return first;
  const [type, length] = first.array as Float64Array;
  const isPlaced = into !== undefined && fits(into, 0, type, length);
  const whole =
    team.place === root ? parcel! : { type, array: isPlaced ? filled(into, length) : newArray(type, length) };
  // A plain value travels as its bytes, since only an array is received in place.
  const elements = { type: arrayCode(whole.array), array: whole.array };
  if (team.sharesMemory) yield* fromRoot(call, team, root, elements, elements.array);
  else yield* scatterAndShare(call, team, root, elements);
  return whole;
}

/** A tree: ⌈log N⌉ steps, each with the whole message. */
export function* downTree(
  call: Collective,
  team: Team,
  root: number,
  parcel: Parcel | undefined,
  into: TypedArray | undefined,
): Steps<Parcel> {
  const sends: Request[] = [];
  for (let index = team.levels.length - 1; index >= 0; index--) {
    const level = team.levels[index];
    const head = headOf(level.start, level.end, root);
    const child = childOf(level, root);
    if (team.place === child) {
      const received = call.receive(team.ranks[head], into);
      yield received;
      parcel = received;
    } else if (team.place === head) {
      track(sends, call.send(team.ranks[child], parcel!));
    }
  }
  if (sends.length > 0) yield* all(sends);
  return parcel!;
}

/** One step. On shared memory, every rank copies a large array from the root at once. */
function* fromRoot(
  call: Collective,
  team: Team,
  root: number,
  parcel: Parcel | undefined,
  into: TypedArray | undefined,
): Steps<Parcel> {
  if (team.place !== root) {
    const received = call.receive(team.ranks[root], into);
    yield received;
    return received;
  }
  const sends = call.sendToOthers(team, parcel!);
  if (sends) yield* all(sends);
  return parcel!;
}

/** The root sends each other rank one slice, which that rank sends to the rest: no link carries more than n. */
function* scatterAndShare(call: Collective, team: Team, root: number, { type, array }: Parcel): Steps<void> {
  const others = team.ranks.filter((_, place) => place !== root);
  const slices = others.map((_, index) => {
    const { start, count } = shareOf(array.length, others.length, index);
    return { type, array: array.subarray(start, start + count) };
  });
  if (team.place === root) return yield* all(others.map((rank, index) => call.send(rank, slices[index])));
  const own = others.indexOf(team.ranks[team.place]);
  const receives = others.map((rank, index) =>
    call.receive(index === own ? team.ranks[root] : rank, slices[index].array),
  );
  yield receives[own];
  const sends = others
    .slice(1)
    .map((_, step) => call.send(others[(own + step + 1) % others.length], slices[own]));
  yield* all([...receives, ...sends]);
}
