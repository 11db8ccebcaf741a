// The receiving half of an offered message.
import { tuning } from '../tuning.ts';
import { ELEMENT_BYTES, newArray, privateCopy, BYTES, STORAGE } from '../values/parcel.ts';
import type { Core } from './core.ts';
import { Kind, Lease, type Frame } from './frame.ts';
import { receiversPart } from './outgoing.ts';
import type { Peer } from './peer.ts';
import { Receive, State } from './request.ts';

export class Incoming {
  readonly type: number;
  readonly length: number;
  private readonly peer: Peer;
  private readonly core: Core;
  private readonly id: number;
  private readonly byteLength: number;
  /** Where the array is in the sender's memory, or 0 when it comes in chunks. */
  private readonly location: number;
  private grantedBytes: number;
  private arrivedBytes = 0;
  /** Chunks that came before the receive. */
  private early: Frame[] | undefined = undefined;
  private receive: Receive | undefined = undefined;
  private target: { buffer: ArrayBufferLike; byteOffset: number } | undefined = undefined;
  private targetLocation = 0;
  private targetAddress = 0;
  private isReleased = false;

  constructor(peer: Peer, offer: Float64Array, core: Core) {
    this.core = core;
    this.peer = peer;
    this.id = offer[0];
    this.type = offer[1];
    this.length = offer[2];
    this.location = offer[3];
    this.grantedBytes = offer[4];
    this.byteLength = this.length * ELEMENT_BYTES[this.type];
    peer.incoming.set(this.id, this);
  }

  /** Takes the bytes before any receive has, so that the sender is not kept waiting. */
  fetchAside(): void {
    if (this.receive) return;
    const aside = new Receive(this.peer, this.peer.rank, 0, undefined, 0, undefined);
    aside.expect(this.type, this.length);
    this.start(aside);
  }

  start(receive: Receive): void {
    const aside = this.receive;
    receive.reach(State.Matched);
    if (aside) {
      const wake = (): void => receive.fill(aside.array, Lease.Owned);
      if (aside.state === State.Done) wake();
      else aside.waiter = { wake };
      return;
    }
    this.receive = receive;
    if (this.location !== 0) return this.startCopying(receive);
    for (const chunk of this.early ?? []) this.place(chunk, receive);
    this.early = undefined;
    this.askOrFinish();
  }

  takeChunk(chunk: Frame): void {
    if (this.receive) {
      this.place(chunk, this.receive);
      this.askOrFinish();
      return;
    }
    if (chunk.lease === Lease.Borrowed) {
      chunk.payload = privateCopy(BYTES, chunk.payload);
      chunk.lease = Lease.Shared;
    }
    (this.early ??= []).push(chunk);
  }

  /** Goes on after a round of copying. */
  endRound(): void {
    if (this.arrivedBytes === this.byteLength) this.finish();
    else setImmediate(() => this.copyRound());
  }

  private place({ payload, lease, length: offset, root: cost }: Frame, receive: Receive): void {
    if (!receive.placed && lease === Lease.Owned && payload.length === this.byteLength) {
      this.target = receive.array = new STORAGE[this.type](payload.buffer as ArrayBuffer);
    } else {
      const { buffer, byteOffset } = (this.target ??= this.targetOf(receive));
      new Uint8Array(buffer, byteOffset + offset, payload.length).set(payload as Uint8Array);
    }
    this.arrivedBytes += payload.length;
    if (cost > 0) this.peer.repay(cost);
  }

  private targetOf(receive: Receive): Receive['array'] {
    if (!receive.placed) receive.array = newArray(this.type, this.length);
    return receive.array;
  }

  private askOrFinish(): void {
    if (this.arrivedBytes === this.byteLength) {
      this.target ??= this.targetOf(this.receive!);
      return this.finish();
    }
    const { windowBytes } = this.peer.lane;
    if (this.grantedBytes === this.byteLength || this.grantedBytes - this.arrivedBytes > windowBytes / 2)
      return;
    this.grantedBytes = Math.min(this.byteLength, this.arrivedBytes + windowBytes);
    this.peer.tell(Kind.Grant, this.id, this.grantedBytes);
  }

  private startCopying(receive: Receive): void {
    const target = this.targetOf(receive);
    const memory = this.peer.memory!;
    this.targetLocation = memory.locate(target);
    this.targetAddress = memory.ownAddress(this.targetLocation, target);
    this.copyRound();
  }

  /** Copies a round's first part while the sender, if it is idle, copies the rest. */
  private copyRound(): void {
    const memory = this.peer.memory!;
    const start = this.arrivedBytes;
    const byteLength = Math.min(this.byteLength - start, tuning.roundBytes);
    this.arrivedBytes += byteLength;
    // A peer that has a message of this rank to copy is not idle.
    const isAlone = this.core.isCrowded || this.peer.outgoing.size > 0;
    if (isAlone || byteLength < tuning.helpFrom || this.targetLocation === 0) {
      memory.read(this.targetAddress, this.location, start, byteLength);
      return this.endRound();
    }
    const own = receiversPart(byteLength);
    this.peer.invite(this.id, memory.issueTicket(), start / tuning.roundBytes, this.targetLocation);
    memory.read(this.targetAddress, this.location, start, own);
    if (memory.takeOwnTicket()) {
      memory.read(this.targetAddress, this.location, start + own, byteLength - own);
      return this.endRound();
    }
    // The sender reads this only when it has copied its part.
    if (this.arrivedBytes === this.byteLength) this.release();
  }

  private release(): void {
    if (!this.isReleased) this.peer.tell(Kind.Done, this.id, 0);
    this.isReleased = true;
  }

  private finish(): void {
    this.peer.incoming.delete(this.id);
    this.release();
    this.receive!.reach(State.Done);
  }
}
