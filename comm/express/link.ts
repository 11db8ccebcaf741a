// The express path ends a small call among same-host ranks before it returns, with no request or task. It
// takes a message only from the head of a ring, and only if all is as expected. Anything else, errors
// included, it leaves to the general path.
import { performance } from 'node:perf_hooks';
import { yieldProcessor } from '../../system/scheduler.ts';
import type { TypedArray } from '../../system/typed-array.ts';
import { isWholeFor, Kind, type Signature } from '../engine/frame.ts';
import { FRAME_COST, type Peer } from '../engine/peer.ts';
import type { Progress } from '../engine/progress.ts';
import type { RingLane } from '../lanes/ring.ts';
import { copier } from '../values/copier.ts';
import { fits } from '../values/into.ts';
import { decode, ELEMENT_BYTES, holdsArray, newArray, unpack } from '../values/parcel.ts';

/** Milliseconds that a call may hand its core to other ranks before it returns. */
const YIELD_FOR = 0.3;
const MOST_WAITS_SKIPPED = 255;

/** The express path to one peer. */
export class Link {
  /** The parcel code and length of the message that `finds` found. */
  type = 0;
  length = 0;
  private readonly peer: Peer;
  private readonly ring: RingLane;
  private readonly progress: Progress;
  /** How many of its elements are already in `into`. */
  private taken = 0;
  private waitsToSkip = 0;
  private backOff = 0;

  constructor(peer: Peer, ring: RingLane, progress: Progress) {
    this.peer = peer;
    this.ring = ring;
    this.progress = progress;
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

  /** Whether the next frame, which it waits a moment for, is that whole message. It may start to fill `into`. */
  finds(context: number, tag: number, signature: Signature, into?: TypedArray): boolean {
    const { ring } = this;
    if (!ring.hasHeader() && !this.waits()) return false;
    if (!isWholeFor(ring.inbound.view, ring.readAt, context, tag, signature)) return false;
    this.type = ring.headType();
    this.length = ring.headBytes() / ELEMENT_BYTES[this.type];
    this.taken = 0;
    return ring.hasFrame() || this.follows(into && fits(into, 0, this.type, this.length) ? into : undefined);
  }

  /** The ring's memory as elements of the message, which start at `start`. */
  get elements(): TypedArray {
    return this.ring.inbound.arrays[this.type];
  }

  get start(): number {
    return this.ring.payloadAt() / ELEMENT_BYTES[this.type];
  }

  takeInto(into: TypedArray, at: number): void {
    this.copyUpTo(this.length, into, at);
    this.drop();
  }

  takeValue(): unknown {
    const { type, length } = this;
    if (holdsArray(type)) {
      const array = newArray(type, length);
      this.takeInto(array, 0);
      return unpack({ type, array });
    }
    const value = decode(type, this.elements, this.start, this.start + length);
    this.drop();
    return value;
  }

  drop(): void {
    const { peer } = this;
    this.ring.dropHead();
    peer.received++;
    peer.repay(this.length * ELEMENT_BYTES[this.type] + FRAME_COST);
  }

  private copyUpTo(end: number, into: TypedArray, at: number): void {
    const { taken } = this;
    copier(this.type)(
      into,
      at + taken,
      this.elements,
      this.start + taken,
      end - taken,
      this.ring.inbound.buffer,
    );
    this.taken = end;
  }

  /** Keeps up with a sender that is still writing. False if that stops. */
  private follows(into: TypedArray | undefined): boolean {
    for (let polls = 0; polls < 8 * this.progress.core.polls; polls++) {
      const ready = this.ring.readyBytes() / ELEMENT_BYTES[this.type];
      if (ready === this.length) return true;
      if (into !== undefined && ready > this.taken) this.copyUpTo(ready, into, 0);
    }
    return false;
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
    for (let polls = 16 * this.progress.core.polls; polls > 0; polls--)
      if (this.ring.hasHeader()) return true;
    return false;
  }

  private yields(): boolean {
    const { ring } = this;
    if (!this.progress.core.review(ring)) return false;
    for (let start = 0; ;) {
      yieldProcessor();
      if (ring.hasHeader()) return true;
      const now = performance.now();
      if (now - (start ||= now) > YIELD_FOR) return false;
    }
  }
}
