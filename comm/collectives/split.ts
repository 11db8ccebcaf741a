import type { Steps } from '../engine/request.ts';
import { Group, openMailboxes } from '../group.ts';
import { pack, unpack } from '../values/parcel.ts';
import { show } from '../values/show.ts';
import { allgatherParcels } from './allgather.ts';
import type { Collective } from './call.ts';
import { newNotice, shareNotices } from './notices.ts';

/** The longest that a communicator's name in messages grows, however often it was split. */
const LABEL_LENGTH = 200;

/** Every rank's numbers. `terms` are the call's arguments as text, on which all ranks must agree. */
export function* meet(call: Collective, terms: string, own: readonly number[]): Steps<number[][]> {
  const { everyone, peers, log } = call.group;
  const notice = newNotice(own.length + 1);
  const notices = newNotice(everyone.size * notice.array.length);
  for (let index = 0; index < own.length; index++) notice.array[index] = own[index];
  const checksum = (notice.array[own.length] = checksumOf(terms));
  call.begin();
  yield* shareNotices(call, everyone, notice, notices);
  const cards: number[][] = [];
  for (let rank = 0, at = 0; rank < everyone.size; rank++) {
    cards.push(own.map(() => notices.array[at++] as number));
    if (notices.array[at++] === checksum) continue;
    const theirs = unpack((yield* allgatherParcels(call, everyone, pack(terms)))[rank]) as string;
    log.failMismatch(call.sequence, `${call.name}(${terms})`, peers[rank].rank, `${call.name}(${theirs})`);
  }
  call.end();
  return cards;
}

/** FNV-1a. node:zlib has a checksum, but takes 3 ms to load. */
function checksumOf(text: string): number {
  let sum = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) sum = Math.imul(sum ^ text.charCodeAt(index), 0x01000193);
  return sum;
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
