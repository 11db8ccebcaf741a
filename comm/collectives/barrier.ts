import { all, State, type Request, type Steps } from '../engine/request.ts';
import type { Team } from '../team.ts';
import { NOTHING } from '../values/parcel.ts';
import { downTree } from './broadcast.ts';
import type { Collective } from './call.ts';

export function* barrier(call: Collective): Steps<void> {
  const { group } = call;
  call.begin();
  if (group.hosts === undefined) return yield* synchronise(call, group.everyone);
  yield* synchronise(call, group.neighbours);
  if (group.neighbours.place === 0) yield* synchronise(call, group.leaders(0));
  yield* downTree(call, group.neighbours, 0, NOTHING, undefined);
}

/** Dissemination: ⌈log N⌉ steps, with one empty message each way in each. */
export function* synchronise(call: Collective, team: Team): Steps<void> {
  let unsent: Request[] | undefined;
  for (let distance = 1; distance < team.size; distance *= 2) {
    const sent = call.send(team.rankAfter(distance), NOTHING);
    if (sent.state !== State.Done) (unsent ??= []).push(sent);
    yield call.receive(team.rankAfter(-distance));
  }
  if (unsent) yield* all(unsent);
}
