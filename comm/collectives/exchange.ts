import type { Request, Steps } from '../engine/request.ts';
import type { Team } from '../team.ts';
import { checkOptions } from '../values/show.ts';
import { bundle, bundled, isFlat, unbundle, type Parts } from './bundle.ts';
import type { Collective } from './call.ts';
import { collect, noParts, track } from './collect.ts';
import type { Options } from './options.ts';
import { cut } from './scatter.ts';

export function* exchange(call: Collective, data: unknown, options: Options | undefined): Steps<unknown> {
  checkOptions(options);
  const team = call.group.everyone;
  const into = options?.into;
  const outgoing = cut(data, team.size, into);
  call.begin();
  const isBundling = !isFlat(team);
  const parts = isBundling ? yield* exchangeBundles(call, team, outgoing.map(bundled)) : noParts(team.size);
  // Pairwise: N − 1 messages, and no byte more than must arrive.
  const sends: Request[] = [];
  for (let step = 1; step < team.size; step++) {
    const rank = team.rankAfter(step);
    if (!isBundling || !bundled(outgoing[rank])) track(sends, call.send(rank, outgoing[rank]));
  }
  parts[team.place] = outgoing[team.place];
  return yield* collect(call, parts, into, sends);
}

/** Bruck's algorithm: ⌈log N⌉ steps. A part moves in those whose bits are set in the distance it must go. */
function* exchangeBundles(call: Collective, team: Team, outgoing: Parts): Steps<Parts> {
  const { size, place } = team;
  const distances = [...outgoing.keys()];
  const byDistance = distances.map((distance) => outgoing[(place + distance) % size]);
  for (let bit = 1; bit < size; bit *= 2) {
    const moving = distances.filter((distance) => distance & bit);
    const sent = call.send(team.rankAfter(bit), bundle(moving.map((distance) => byDistance[distance])));
    const received = call.receive(team.rankAfter(-bit));
    yield received;
    yield sent;
    for (const [index, part] of unbundle(received).entries()) byDistance[moving[index]] = part;
  }
  return distances.map((source) => byDistance[(place - source + size) % size]);
}
