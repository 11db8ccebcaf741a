// The sending half of a message that is too large for one frame, or for what is left of the budget.
import type { TypedArray } from '../../system/typed-array.ts';
import { tuning } from '../tuning.ts';
import { NOTICE, type Parcel } from '../values/parcel.ts';
import { Kind, type Frame, type Signature } from './frame.ts';
import { FRAME_COST, type Peer } from './peer.ts';
import { Request, State } from './request.ts';

/** What a receiver copies in the time that it takes to invite the sender and to hear back. */
const HEAD_START_BYTES = 20 * 1024;
const OFFER = { type: NOTICE, array: new Float64Array(5) };

let lastId = 0;

/** How much of a round the receiver copies when the sender helps. */
export function receiversPart(byteLength: number): number {
  return Math.floor((byteLength + Math.min(HEAD_START_BYTES, byteLength / 2)) / 128) * 64;
}

export class Outgoing extends Request {
  declare readonly peer: Peer;
  private readonly id = (lastId = (lastId + 1) | 0);
  private readonly array: TypedArray;
  private readonly byteLength: number;
  /** Where the peer finds the array, or 0 when it must be sent. */
  private readonly location: number;
  private sentBytes = 0;

  /** `mustNotWait` is for a message that has to complete without its receive as soon as credit allows. */
  constructor(
    peer: Peer,
    context: number,
    tag: number,
    signature: Signature,
    { type, array }: Parcel,
    mustNotWait: boolean,
  ) {
    super(peer);
    this.array = array;
    this.byteLength = array.byteLength;
    this.location = mustNotWait ? 0 : (peer.memory?.locate(array) ?? 0);
    const ahead = mustNotWait || this.location !== 0 ? 0 : bytesAhead(peer, this.byteLength);
    const offer = OFFER.array;
    offer[0] = this.id;
    offer[1] = type;
    offer[2] = array.length;
    offer[3] = this.location;
    offer[4] = ahead;
    peer.outgoing.set(this.id, this);
    peer.post(Kind.Offer, context, tag, signature, OFFER);
    this.sendUpTo(ahead, true);
    if (mustNotWait) peer.starved.push(this);
  }

  sendUpTo(end: number, onCredit: boolean): void {
    while (this.sentBytes < end) {
      const bytes = this.nextBytes(Math.min(end - this.sentBytes, this.peer.lane.chunkBytes));
      this.peer.sendChunk(this.id, this.sentBytes, bytes, onCredit ? bytes.length : 0, true);
      this.sentBytes += bytes.length;
    }
  }

  /** Sends a starved message if credit now allows. False when it has to go on waiting. */
  feed(): boolean {
    if (this.state === State.Done || this.sentBytes > 0) return true;
    if (!this.peer.canAfford(this.byteLength)) return false;
    this.peer.sendChunk(this.id, 0, this.nextBytes(this.byteLength), this.byteLength + FRAME_COST, false);
    this.finish();
    return true;
  }

  /** Copies the part that a Help frame names, unless the receiver got to it first. */
  help({ shape: ticket, root: round, length: location }: Frame): void {
    const memory = this.peer.memory!;
    if (!memory.takeTheirTicket(ticket)) return;
    const start = round * tuning.roundBytes;
    const byteLength = Math.min(this.byteLength - start, tuning.roundBytes);
    const skipped = receiversPart(byteLength);
    memory.write(location, memory.ownAddress(this.location), start + skipped, byteLength - skipped);
    this.peer.tell(Kind.Helped, this.id, 0);
  }

  finish(): void {
    this.peer.outgoing.delete(this.id);
    this.reach(State.Done);
  }

  private nextBytes(length: number): Uint8Array {
    return new Uint8Array(this.array.buffer, this.array.byteOffset + this.sentBytes, length);
  }
}

/** Sending ahead of the receive saves a round trip. A chunk is never cut short for it. */
function bytesAhead({ lane, credit }: Peer, byteLength: number): number {
  const most = Math.max(0, Math.min(lane.windowBytes, credit));
  return byteLength <= most ? byteLength : most - (most % lane.chunkBytes);
}

/** Whether a message goes as one frame when credit allows. A collective's need not complete on its own. */
export function isSmall(peer: Peer, byteLength: number, inCollective: boolean): boolean {
  if (inCollective && peer.memory && byteLength >= tuning.directFrom && byteLength > 0) return false;
  return byteLength <= peer.lane.wholeBytes;
}
