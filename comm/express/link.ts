// The express path ends a small call among same-host ranks before it returns, with no request or task. It
// takes a message only from the head of a ring, and only if all is as expected. Anything else, errors
// included, it leaves to the general path.
import { yieldProcessor } from '../../system/scheduler.ts';
import type { TypedArray } from '../../system/typed-array.ts';
import { isWholeFor, Kind, type Signature } from '../engine/frame.ts';
import { FRAME_COST, type Peer } from '../engine/peer.ts';
import type { Progress } from '../engine/progress.ts';
import type { RingLane } from '../lanes/ring.ts';
import { copier } from '../values/copier.ts';
import { decode, ELEMENT_BYTES, holdsArray, newArray, NUMBER, unpack } from '../values/parcel.ts';

/** Milliseconds that a call may hand its core to other ranks before it returns. */
const YIELD_FOR = 0.1;
const MOST_WAITS_SKIPPED = 255;

/** The express path to one peer. */
export class Link {
  /** The parcel code and length of the message that `finds` found. */
  type = 0;
  length = 0;
  private readonly peer: Peer;
  private readonly ring: RingLane;
  private readonly progress: Progress;
  private readonly bytes: Buffer;
  private waitsToSkip = 0;
  private backOff = 0;

  constructor(peer: Peer, ring: RingLane, progress: Progress) {
    this.peer = peer;
    this.ring = ring;
    this.progress = progress;
    this.bytes = Buffer.from(ring.inbound.buffer);
  }

  canPost(byteLength: number): boolean {
    return this.peer.canAfford(byteLength);
  }

  /** Sends `count` elements from `from` as one message. */
  post(
    context: number,
    tag: number,
    signature: Signature,
    type: number,
    array: TypedArray,
    from: number,
    count: number,
  ): void {
    const { peer } = this;
    peer.credit -= count * ELEMENT_BYTES[type] + FRAME_COST;
    this.ring.write(peer.address(Kind.Whole, type, context, tag, signature), array, from, count);
  }

  /** Whether the next frame, which it waits a moment for, is that whole message. */
  finds(context: number, tag: number, signature: Signature): boolean {
    const { ring } = this;
    if (!ring.hasFrame() && !this.waits()) return false;
    if (!isWholeFor(ring.inbound.view, ring.readAt, context, tag, signature)) return false;
    this.type = ring.headType();
    this.length = ring.headBytes() / ELEMENT_BYTES[this.type];
    return true;
  }

  /** The ring's memory as elements of the message, which start at `start`. */
  get elements(): TypedArray {
    return this.ring.inbound.arrays[this.type];
  }

  get start(): number {
    return this.ring.payloadAt() / ELEMENT_BYTES[this.type];
  }

  takeInto(into: TypedArray, at: number): void {
    copier(this.type)(into, at, this.elements, this.start, this.length, this.ring.inbound.buffer);
    this.drop();
  }

  takeValue(): unknown {
    const { type, length } = this;
    if (holdsArray(type)) {
      const array = newArray(type, length);
      this.takeInto(array, 0);
      return unpack({ type, array });
    }
    const { elements, start } = this;
    const value = type === NUMBER ? elements[start] : decode(type, this.bytes, start, start + length);
    this.drop();
    return value;
  }

  drop(): void {
    const { peer } = this;
    this.ring.dropHead();
    peer.received++;
    peer.repay(this.length * ELEMENT_BYTES[this.type] + FRAME_COST);
  }

  /** A program that sends only after it has begun to receive would wait in vain each time, so this learns. */
  private waits(): boolean {
    if (this.progress.tasks.length > 0) return false;
    if (this.waitsToSkip > 0) {
      this.waitsToSkip--;
      return false;
    }
    const hasCome = this.spins() || this.yields();
    this.waitsToSkip = hasCome ? 0 : this.backOff >> 1;
    this.backOff = hasCome ? 0 : Math.min(2 * MOST_WAITS_SKIPPED, 2 * this.backOff + 1);
    return hasCome;
  }

  private spins(): boolean {
    for (let polls = 4 * this.progress.core.polls; polls > 0; polls--) if (this.ring.hasFrame()) return true;
    return false;
  }

  private yields(): boolean {
    const { ring } = this;
    if (!this.progress.core.review(ring)) return false;
    for (let start = 0; ;) {
      yieldProcessor();
      if (ring.hasFrame()) return true;
      const now = performance.now();
      if (now - (start ||= now) > YIELD_FOR) return false;
    }
  }
}
