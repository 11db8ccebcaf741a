import type { Steps } from '../engine/request.ts';
import { Group, openMailboxes } from '../group.ts';
import { pack, unpack } from '../values/parcel.ts';
import { show } from '../values/show.ts';
import { allgatherParcels } from './allgather.ts';
import type { Collective } from './call.ts';

/** The longest that a communicator's name in messages grows, however often it was split. */
const LABEL_LENGTH = 200;

/** Every rank's card. `terms` are the call's arguments as text, on which all ranks must agree. */
export function* meet<T>(call: Collective, terms: string, card: T): Steps<T[]> {
  const { everyone, peers, log } = call.group;
  call.begin();
  const parcels = yield* allgatherParcels(call, everyone, pack([terms, card]));
  call.end();
  return parcels.map((parcel, rank) => {
    const [theirTerms, theirCard] = unpack(parcel) as [string, T];
    if (theirTerms === terms) return theirCard;
    return log.failMismatch(
      call.sequence,
      `${call.name}(${terms})`,
      peers[rank].rank,
      `${call.name}(${theirTerms})`,
    );
  });
}

export interface Choice {
  readonly color: number | undefined;
  readonly key: number;
  /** Checks the call's other arguments, and gives them as text. */
  readonly terms?: () => string;
}

/** Makes something of the group of the ranks that chose this rank's colour, ordered by their keys. */
export function* split<T>(
  call: Collective,
  { color, key, terms }: Choice,
  create: (group: Group) => T,
): Steps<T | undefined> {
  if (color !== undefined) checkNumber(color, 'color');
  checkNumber(key, 'key');
  const text = terms?.() ?? '';
  const { engine, peers, log } = call.group;
  const mailboxes = color === undefined ? undefined : openMailboxes(engine);
  const cards = yield* meet(call, text, [color ?? NaN, key, mailboxes?.direct.context ?? 0]);
  if (mailboxes === undefined) return undefined;
  const ranks = [...cards.keys()]
    .filter((rank) => cards[rank][0] === color)
    .sort((a, b) => cards[a][1] - cards[b][1] || 0);
  const members = ranks.map((rank) => peers[rank]);
  const contexts = ranks.map((rank) => cards[rank][2]);
  const label = `the ${call.name} that was ${log.nameOf(call.sequence)}`.slice(0, LABEL_LENGTH);
  return create(new Group(engine, members, contexts, mailboxes, label));
}

function checkNumber(value: unknown, name: string): void {
  if (typeof value !== 'number' || Number.isNaN(value)) {
    throw new TypeError(`\`${name}\` must be a number, not ${show(value)}`);
  }
}
