import type { Steps } from '../engine/request.ts';
import { childOf, headOf, type Team } from '../team.ts';
import { apartFrom } from '../values/into.ts';
import { checkOptions } from '../values/show.ts';
import { bundle, bundled, isFlat, unbundle, type Parts } from './bundle.ts';
import type { Collective } from './call.ts';
import { collect, noParts } from './collect.ts';
import type { Options } from './options.ts';

export function* gather(call: Collective, data: unknown, options: Options | undefined): Steps<unknown> {
  checkOptions(options);
  const team = call.group.everyone;
  const root = call.rootedAt(options?.root);
  const own = call.pack(data);
  call.begin();
  const inBundle = isFlat(team) ? undefined : bundled(own);
  const parts = isFlat(team) ? undefined : yield* gatherBundles(call, team, root, [inBundle]);
  if (team.place !== root) {
    if (!inBundle) yield call.send(root, own);
    return call.end();
  }
  const into = options?.into;
  const known = parts ?? noParts(team.size);
  known[root] = apartFrom(into, own);
  return yield* collect(call, known, into, []);
}

/** Up a tree in ⌈log N⌉ steps. The root gets every place's parts, in order. */
export function* gatherBundles(call: Collective, team: Team, root: number, own: Parts): Steps<Parts> {
  let parts = own;
  for (const level of team.levels) {
    const child = childOf(level, root);
    if (team.place === child) {
      yield call.send(team.ranks[headOf(level.start, level.end, root)], bundle(parts));
      break;
    }
    const received = call.receive(team.ranks[child]);
    yield received;
    parts = child < team.place ? unbundle(received).concat(parts) : parts.concat(unbundle(received));
  }
  return parts;
}
