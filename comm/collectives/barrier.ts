import { all, type Request, type Steps } from '../engine/request.ts';
import type { Team } from '../team.ts';
import { NOTHING } from '../values/parcel.ts';
import { downTree } from './broadcast.ts';
import { isFlat } from './bundle.ts';
import type { Collective } from './call.ts';
import { track } from './collect.ts';
import { shareNotices } from './notices.ts';

export function* barrier(call: Collective): Steps<void> {
  const { group } = call;
  call.begin();
  yield* synchronise(call, group.hosts === undefined ? group.everyone : group.neighbours);
  if (group.hosts === undefined) return;
  if (group.neighbours.place === 0) yield* synchronise(call, group.leaders(0));
  yield* downTree(call, group.neighbours, 0, NOTHING, undefined);
}

export function synchronise(call: Collective, team: Team): Steps<void> {
  return isFlat(team) ? shareNotices(call, team, NOTHING, NOTHING) : disseminate(call, team);
}

/** ⌈log N⌉ steps, with one empty message each way in each. */
function* disseminate(call: Collective, team: Team): Steps<void> {
  const sends: Request[] = [];
  for (let distance = 1; distance < team.size; distance *= 2) {
    track(sends, call.send(team.rankAfter(distance), NOTHING));
    yield call.receive(team.rankAfter(-distance));
  }
  if (sends.length > 0) yield* all(sends);
}
