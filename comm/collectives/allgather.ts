import type { Steps } from '../engine/request.ts';
import type { Team } from '../team.ts';
import { apartFrom } from '../values/into.ts';
import type { Parcel } from '../values/parcel.ts';
import { checkOptions } from '../values/show.ts';
import { downTree } from './broadcast.ts';
import { bundle, bundled, isFlat, unbundle, type Parts } from './bundle.ts';
import type { Collective } from './call.ts';
import { collect, noParts } from './collect.ts';
import { gatherBundles } from './gather.ts';
import type { Options } from './options.ts';

export function* allgather(call: Collective, data: unknown, options: Options | undefined): Steps<unknown> {
  checkOptions(options);
  const { everyone: team, hosts } = call.group;
  const into = options?.into;
  const own = apartFrom(into, call.pack(data));
  call.begin();
  let parts: Parts;
  if (isFlat(team)) parts = noParts(team.size);
  else if (hosts === undefined) parts = yield* shareBundles(call, team, [bundled(own)], () => 1);
  else parts = yield* throughLeaders(call, hosts, bundled(own));
  const sends = parts[team.place] === undefined ? call.sendToOthers(team, own) : undefined;
  parts[team.place] = own;
  return yield* collect(call, parts, into, sends ?? []);
}

/** Every place's parcel, for parcels that are small on all of them. */
export function* allgatherParcels(call: Collective, team: Team, own: Parcel): Steps<Parcel[]> {
  return (yield* shareBundles(call, team, [own], () => 1)) as Parcel[];
}

/** Bruck's algorithm: ⌈log N⌉ steps, each passing on all that is known so far. Gives the parts in order. */
function* shareBundles(
  call: Collective,
  team: Team,
  own: Parts,
  partsAt: (place: number) => number,
): Steps<Parts> {
  const { size, place } = team;
  const partsInNext = (places: number): number => {
    let count = 0;
    for (let step = 0; step < places; step++) count += partsAt((place + step) % size);
    return count;
  };
  let parts = own;
  for (let distance = 1; distance < size; distance *= 2) {
    const wanted = parts.slice(0, partsInNext(Math.min(distance, size - distance)));
    const sent = call.send(team.rankAfter(-distance), bundle(wanted));
    const received = call.receive(team.rankAfter(distance));
    yield received;
    yield sent;
    parts = parts.concat(unbundle(received));
  }
  const first = partsInNext(size - place);
  return parts.slice(first).concat(parts.slice(0, first));
}

function* throughLeaders(
  call: Collective,
  hosts: readonly (readonly number[])[],
  own: Parcel | undefined,
): Steps<Parts> {
  const { neighbours, size } = call.group;
  const ofHost = yield* gatherBundles(call, neighbours, 0, [own]);
  let everything: Parcel | undefined;
  if (neighbours.place === 0) {
    everything = bundle(
      yield* shareBundles(call, call.group.leaders(0), ofHost, (host) => hosts[host].length),
    );
  }
  const byHost = unbundle(yield* downTree(call, neighbours, 0, everything, undefined));
  const parts = noParts(size);
  for (const [index, rank] of hosts.flat().entries()) parts[rank] = byHost[index];
  return parts;
}
