import type { Steps } from '../engine/request.ts';
import { Group, openMailboxes } from '../group.ts';
import { NOTICE } from '../values/parcel.ts';
import { show } from '../values/show.ts';
import { allgatherParcels } from './allgather.ts';
import type { Collective } from './call.ts';

/** Makes something of the group of the ranks that gave this rank's colour, ordered by their keys. */
export function* split<T>(
  call: Collective,
  color: number | undefined,
  key: number,
  create: (group: Group) => T,
): Steps<T | undefined> {
  if (color !== undefined) checkNumber(color, 'color');
  checkNumber(key, 'key');
  const { engine, peers, everyone, log } = call.group;
  const mailboxes = color === undefined ? undefined : openMailboxes(engine);
  call.begin();
  const own = Float64Array.of(color ?? NaN, key, mailboxes?.direct.context ?? 0);
  const cards = yield* allgatherParcels(call, everyone, { type: NOTICE, array: own });
  call.end();
  if (mailboxes === undefined) return undefined;
  const members = cards
    .map(({ array }, rank) => ({ card: array as Float64Array, peer: peers[rank] }))
    .filter(({ card }) => card[0] === color)
    .sort((a, b) => a.card[1] - b.card[1] || 0);
  const contexts = members.map(({ card }) => card[2]);
  const label = `the communicator made by ${call.name}, ${log.nameOf(call.sequence)}`.slice(0, 200);
  return create(
    new Group(
      engine,
      members.map(({ peer }) => peer),
      contexts,
      mailboxes,
      label,
    ),
  );
}

function checkNumber(value: unknown, name: string): void {
  if (typeof value !== 'number' || Number.isNaN(value)) {
    throw new TypeError(`\`${name}\` must be a number, not ${show(value)}`);
  }
}
