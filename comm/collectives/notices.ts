// A notice is a few numbers that each rank of a team tells all the others, as a step of some collective.
import type { TypedArray } from '../../system/typed-array.ts';
import { all, DONE, type Steps } from '../engine/request.ts';
import type { Team } from '../team.ts';
import { tuning } from '../tuning.ts';
import { NOTICE, type Parcel } from '../values/parcel.ts';
import { allgatherParcels } from './allgather.ts';
import { isFlat } from './bundle.ts';
import type { Collective } from './call.ts';

/** Whether the first place hears from all and then answers: 2N messages, not N². */
export function isLed(team: Team): boolean {
  return team.sharesMemory && team.size >= tuning.ledFrom;
}

export function newNotice(length: number): Parcel {
  return { type: NOTICE, array: new Float64Array(length) };
}

/** Fills `table` with every place's notice, in order. With `NOTHING` for both, it is a barrier. */
export function* shareNotices(call: Collective, team: Team, own: Parcel, table: Parcel): Steps<void> {
  const { size, ranks } = team;
  const { length } = own.array;
  if (!isFlat(team)) {
    const notices = yield* allgatherParcels(call, team, own);
    for (let place = 0; place < size; place++) note(table, place * length, notices[place].array, 0, length);
    return;
  }
  const isFollower = isLed(team) && team.place > 0;
  const sent = isFollower ? call.send(ranks[0], own) : DONE;
  let sends = isLed(team) ? undefined : call.sendToOthers(team, own);
  note(table, team.place * length, own.array, 0, length);
  for (let place = 0; place < (isFollower ? 1 : size); place++) {
    if (place === team.place) continue;
    const count = isFollower ? size * length : length;
    const link = call.find(ranks[place]);
    if (link) {
      note(table, place * length, link.elements, link.start, count);
      link.drop();
    } else {
      const received = call.receive(ranks[place]);
      yield received;
      note(table, place * length, received.array, 0, count);
    }
  }
  if (isLed(team) && !isFollower) sends = call.sendToOthers(team, table);
  if (sent !== DONE) yield sent;
  if (sends) yield* all(sends);
}

function note({ array }: Parcel, at: number, source: TypedArray, from: number, count: number): void {
  for (let index = 0; index < count; index++) array[at + index] = source[from + index];
}
