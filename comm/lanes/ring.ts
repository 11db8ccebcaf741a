// The shared-memory lane. Each direction is a chain of segments in the receiver's shared file. A quiet pair
// touches a few pages, and a burst can take megabytes.
import type { TypedArray } from '../../system/typed-array.ts';
import { Fifo } from '../engine/fifo.ts';
import {
  Envelope,
  firstWord,
  HEADER_BYTES,
  Kind,
  Lease,
  payloadBytes,
  payloadType,
  readFrame,
  WHOLE_BYTES,
  writeRestOfHeader,
  type Frame,
  type Lane,
} from '../engine/frame.ts';
import { copier } from '../values/copier.ts';
import { copyOf, ELEMENT_BYTES, STORAGE } from '../values/parcel.ts';
import { RESTING_BYTES } from './resting.ts';

const LINE = 64;
const CONTROL_BYTES = 65536;
const SEGMENT_BYTES = 512 * 1024;
/** While the receiver keeps up, the sender of a ring with little traffic leaves a segment this early. */
const QUIET_BYTES = 48 * 1024;
/** The most from which any frame still fits in a segment. */
const BUSY_BYTES = SEGMENT_BYTES - WHOLE_BYTES - 2 * LINE;
/** Enough for the whole budget, and the gaps at the segments' ends. */
const SEGMENTS = 64;
export const RING_BYTES = CONTROL_BYTES + SEGMENTS * SEGMENT_BYTES;

/** Control words, a cache line or two apart. */
const SEGMENTS_READ = 0;
const ASLEEP = 32;
const TICKET = 64;
const PROCESSOR = 96;
/** A first word with this bit set is no frame: the rest of it is where the next segment starts. */
const JUMP = 1 << 30;
/** A long payload is written in pieces, which the receiver may copy meanwhile. Until the last is there, the
 * first word is negative, and counts them from bit 16. */
const PIECE_BYTES = 8192;
const UNFINISHED = 1 << 31;

const LONG_BYTES = 4096;
/** A ring is busy once it has carried this much in long frames. Only a rank's first few are, to bound the memory. */
const BUSY_FROM = 2 * 1024 * 1024;
let busyRingsLeft = 4;

function recordBytes(byteLength: number): number {
  return (HEADER_BYTES + byteLength + LINE - 1) & -LINE;
}

/** One direction's memory. */
export class Ring {
  readonly buffer: ArrayBuffer;
  readonly words: Int32Array;
  readonly view: DataView;
  /** The whole memory as the elements of each parcel code. */
  readonly arrays: TypedArray[];

  constructor(buffer: ArrayBuffer) {
    this.buffer = buffer;
    this.words = new Int32Array(buffer);
    this.view = new DataView(buffer);
    this.arrays = STORAGE.map((Type) => new Type(buffer));
  }

  setAsleep(asleep: boolean): void {
    Atomics.store(this.words, ASLEEP, asleep ? 1 : 0);
  }

  setTicket(ticket: number): void {
    Atomics.store(this.words, TICKET, ticket);
  }

  takeTicket(ticket: number): boolean {
    return Atomics.compareExchange(this.words, TICKET, ticket, 0) === ticket;
  }
}

export class RingLane implements Lane {
  readonly wholeBytes = WHOLE_BYTES;
  readonly chunkBytes = WHOLE_BYTES / 2;
  readonly windowBytes = 1024 * 1024;
  readonly inbound: Ring;
  readonly outbound: Ring;
  private readonly source: number;
  private readonly engine: { deliver(frame: Frame): void };
  private readonly ringBell: () => void;
  /** Where the next frame from the peer starts. */
  readAt = CONTROL_BYTES;
  private writeAt = CONTROL_BYTES;
  private segmentStart = CONTROL_BYTES;
  private readonly freeSegments: number[] = [];
  /** Segments that the sender has left and the receiver may not have, oldest first. */
  private readonly leftSegments: number[] = [];
  private segmentsFreed = 0;
  /** Small at first, so that V8 has seen a change of segment when it optimises. */
  private leaveFrom = QUIET_BYTES / 32;
  private longBytesSent = 0;
  /** How many of the segments that were freed last are left to rest. */
  private rests = 0;
  /** Frames for which the ring had no room. */
  private readonly backlog = new Fifo<[Envelope, TypedArray]>();
  private retry: NodeJS.Timeout | undefined = undefined;

  constructor(
    source: number,
    inbound: Ring,
    outbound: Ring,
    engine: { deliver(frame: Frame): void },
    ringBell: () => void,
  ) {
    this.source = source;
    this.inbound = inbound;
    this.outbound = outbound;
    this.engine = engine;
    this.ringBell = ringBell;
    for (let index = SEGMENTS - 1; index > 0; index--) {
      this.freeSegments.push(CONTROL_BYTES + index * SEGMENT_BYTES);
    }
  }

  isCongested(): boolean {
    if (this.retry !== undefined) return true;
    if (this.freeSegments.length === 0) this.reclaim();
    return this.freeSegments.length === 0;
  }

  send(envelope: Envelope, payload: TypedArray, held: boolean): void {
    if (this.retry === undefined && this.write(envelope, payload, 0, payload.length)) return;
    this.backlog.push([
      Object.assign(new Envelope(), envelope),
      held ? payload : copyOf(envelope.type, payload),
    ]);
    this.retry ??= setInterval(() => this.flush(), 1).unref();
  }

  poll(): boolean {
    if (!this.hasFrame()) {
      if (this.retry !== undefined) this.flush();
      return false;
    }
    const { view, buffer } = this.inbound;
    const frame = readFrame(this.source, view, this.readAt, buffer, this.payloadAt(), Lease.Borrowed);
    this.dropHead();
    this.engine.deliver(frame);
    return true;
  }

  /** Whether a frame has come. If so it is the head, whose bytes last until this is next called. */
  hasFrame(): boolean {
    return this.headWord() > 0;
  }

  /** Whether the head's header is there, with or without all its payload. */
  hasHeader(): boolean {
    return this.headWord() !== 0;
  }

  /** How much of the head's payload is there, once its header is. */
  readyBytes(): number {
    const word = this.headWord();
    return word > 0 ? this.headBytes() : ((word >> 16) & 0xff) * PIECE_BYTES;
  }

  headType(): number {
    return payloadType(this.inbound.view, this.readAt);
  }

  headBytes(): number {
    return payloadBytes(this.inbound.view, this.readAt);
  }

  payloadAt(): number {
    return this.readAt + HEADER_BYTES;
  }

  dropHead(): void {
    this.readAt += recordBytes(this.headBytes());
  }

  /** Tells the peer this rank's processor, and says whether the peer last told the same. */
  meetsOn(processor: number): boolean {
    const { words } = this.outbound;
    if (words[PROCESSOR] !== processor + 1) words[PROCESSOR] = processor + 1;
    return this.inbound.words[PROCESSOR] === processor + 1;
  }

  /** Sends `count` elements from `from`. False if there is no room, which only a congested ring lacks. */
  write(envelope: Envelope, payload: TypedArray, from: number, count: number): boolean {
    const { type } = envelope;
    const byteLength = count * ELEMENT_BYTES[type];
    const size = recordBytes(byteLength);
    const used = this.writeAt - this.segmentStart;
    if (used >= this.leaveFrom && !this.makeRoom(used + size + LINE > SEGMENT_BYTES)) return false;
    const { words, view, arrays } = this.outbound;
    const at = this.writeAt;
    this.writeAt = at + size;
    if (byteLength >= LONG_BYTES) this.longBytesSent += byteLength;
    // The receiver looks there next, and must not take old bytes for a frame.
    words[(at + size) >> 2] = 0;
    writeRestOfHeader(view, at, envelope, byteLength);
    const start = (at + HEADER_BYTES) / ELEMENT_BYTES[type];
    if (byteLength > 2 * PIECE_BYTES && envelope.kind === Kind.Whole) {
      const piece = PIECE_BYTES / ELEMENT_BYTES[type];
      for (let done = 0; done < count; done += piece) {
        Atomics.store(words, at >> 2, UNFINISHED | ((done / piece) << 16) | firstWord(envelope));
        copier(type)(arrays[type], start + done, payload, from + done, Math.min(piece, count - done));
      }
    } else if (count > 0) {
      copier(type)(arrays[type], start, payload, from, count);
    }
    Atomics.store(words, at >> 2, firstWord(envelope));
    if (Atomics.load(words, ASLEEP) === 1 && Atomics.exchange(words, ASLEEP, 0) === 1) this.ringBell();
    return true;
  }

  private headWord(): number {
    const { words } = this.inbound;
    const word = Atomics.load(words, this.readAt >> 2);
    if (word < JUMP) return word;
    this.readAt = word - JUMP;
    Atomics.add(words, SEGMENTS_READ, 1);
    return Atomics.load(words, this.readAt >> 2);
  }

  /** Moves to another segment if this one is full, or if the receiver has caught up. False if it cannot. */
  private makeRoom(isFull: boolean): boolean {
    this.reclaim();
    if (!isFull && this.leftSegments.length > 0) return true;
    const { freeSegments } = this;
    if (freeSegments.length === 0) return false;
    const [next] = freeSegments.splice(Math.max(0, freeSegments.length - 1 - this.rests), 1);
    const { words } = this.outbound;
    words[next >> 2] = 0;
    Atomics.store(words, this.writeAt >> 2, JUMP + next);
    this.leftSegments.push(this.segmentStart);
    this.writeAt = this.segmentStart = next;
    if (this.rests === 0 && this.longBytesSent >= BUSY_FROM && busyRingsLeft > 0) {
      busyRingsLeft--;
      this.rests = RESTING_BYTES / SEGMENT_BYTES;
    }
    this.leaveFrom = Math.min(2 * this.leaveFrom, this.rests > 0 ? BUSY_BYTES : QUIET_BYTES);
    return true;
  }

  private reclaim(): void {
    const segmentsRead = Atomics.load(this.outbound.words, SEGMENTS_READ);
    for (; this.segmentsFreed !== segmentsRead; this.segmentsFreed = (this.segmentsFreed + 1) | 0) {
      this.freeSegments.push(this.leftSegments.shift()!);
    }
  }

  private flush(): void {
    for (let next; (next = this.backlog.first); this.backlog.shift()) {
      if (!this.write(...next, 0, next[1].length)) return;
    }
    clearInterval(this.retry);
    this.retry = undefined;
  }
}
