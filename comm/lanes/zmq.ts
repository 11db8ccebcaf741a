// The ZeroMQ lane: a PUSH socket to the peer's inbox, opened at first use.
import { countBuffer } from '../../system/bulk.ts';
import { bytesOf, type TypedArray } from '../../system/typed-array.ts';
import { zeromq, type Keys } from '../../system/zeromq.ts';
import type { Engine } from '../engine/engine.ts';
import {
  firstWord,
  HEADER_BYTES,
  Lease,
  readFrame,
  writeRestOfHeader,
  type Envelope,
  type Frame,
  type Lane,
} from '../engine/frame.ts';
import { KiB, MiB } from '../tuning.ts';
import { copyInto, copyOf, STORAGE } from '../values/parcel.ts';
import { watchBetweenHosts, type Sender } from './link-watch.ts';
import { BELL } from './zmq-inbox.ts';

/** The sender's rank and the frame's number come before the header. */
const PREFIX_BYTES = 8;
const PAYLOAD_AT = PREFIX_BYTES + HEADER_BYTES;
/** zeromq copies a message up to this size, and keeps a reference to a longer one. */
const COPIED_BYTES = 128;
/** zeromq gives a message longer than this an allocation of its own. */
const BATCH_BYTES = 8192;

/** A whole frame's copy costs less than hearing that the payload is no longer needed. One chunk needs no copy. */
const WITHIN_HOST = { wholeBytes: 512 * KiB, chunkBytes: 16 * MiB, windowBytes: 32 * MiB };
/** Encrypting, sending and decrypting overlap only from one frame to the next. */
const BETWEEN_HOSTS = { wholeBytes: 128 * KiB, chunkBytes: 128 * KiB, windowBytes: 16 * MiB };

const reused = new ArrayBuffer(COPIED_BYTES);

export class ZmqLane implements Lane {
  readonly wholeBytes: number;
  readonly chunkBytes: number;
  readonly windowBytes: number;
  private readonly engine: Engine;
  private readonly rank: number;
  private readonly endpoint: string;
  private readonly keys: Keys | undefined;
  private socket: Sender | undefined = undefined;
  private nextSent = 0;
  private nextReceived = 0;

  constructor(engine: Engine, rank: number, endpoint: string, keys: Keys | undefined) {
    this.engine = engine;
    this.rank = rank;
    this.endpoint = endpoint;
    this.keys = keys;
    const { job } = engine;
    const sizes = job.hosts[rank] === job.hosts[job.rank] ? WITHIN_HOST : BETWEEN_HOSTS;
    ({ wholeBytes: this.wholeBytes, chunkBytes: this.chunkBytes, windowBytes: this.windowBytes } = sizes);
  }

  isCongested(): boolean {
    return false;
  }

  poll(): boolean {
    return false;
  }

  send(envelope: Envelope, payload: TypedArray, held: boolean): void {
    const isApart = payload.byteLength > BATCH_BYTES;
    const byteLength = PAYLOAD_AT + (isApart ? 0 : payload.byteLength);
    const bytes =
      byteLength <= COPIED_BYTES ? new Uint8Array(reused, 0, byteLength) : Buffer.allocUnsafe(byteLength);
    const { buffer, byteOffset } = bytes;
    const view = new DataView(buffer, byteOffset, PAYLOAD_AT);
    view.setInt32(0, this.engine.job.rank, true);
    view.setInt32(4, this.nextSent, true);
    this.nextSent = (this.nextSent + 1) | 0;
    view.setInt32(PREFIX_BYTES, firstWord(envelope), true);
    writeRestOfHeader(view, PREFIX_BYTES, envelope, payload.byteLength);
    if (!isApart)
      copyInto(new STORAGE[envelope.type](buffer, byteOffset + PAYLOAD_AT, payload.length), payload, 0);
    void this.connected().send(
      isApart ? [bytes, bytesOf(held ? payload : copyOf(envelope.type, payload))] : bytes,
    );
  }

  ringBell(): void {
    void this.connected().send(BELL);
  }

  /** The world rank that sent a message of the inbox. */
  static senderOf(parts: Buffer[]): number {
    return parts[0].readInt32LE(0);
  }

  read([head, body]: Buffer[]): Frame {
    // ZeroMQ reconnects a broken connection without a word about what was lost with it.
    if (head.readInt32LE(4) !== this.nextReceived) {
      const { job } = this.engine;
      job.fail(
        1,
        `the connection from rank ${this.rank} on ${job.hosts[this.rank]} broke, and lost messages`,
      );
    }
    this.nextReceived = (this.nextReceived + 1) | 0;
    const view = new DataView(head.buffer, head.byteOffset, PAYLOAD_AT);
    if (body) countBuffer(body.length);
    const { buffer, byteOffset } = body ?? head;
    const payloadAt = body ? byteOffset : byteOffset + PAYLOAD_AT;
    return readFrame(
      this.rank,
      view,
      PREFIX_BYTES,
      buffer as ArrayBuffer,
      payloadAt,
      body ? Lease.Owned : Lease.Shared,
    );
  }

  close(): void {
    this.socket?.close();
  }

  private connected(): Sender {
    if (this.socket) return this.socket;
    // With no timeout and no mark, every send is queued at once and in order.
    const socket = new (zeromq().Push)({ sendTimeout: 0, sendHighWaterMark: 0, linger: 0 });
    const sender = this.keys ? watchBetweenHosts(socket, this.keys, this.engine.job, this.rank) : socket;
    socket.connect(this.endpoint);
    return (this.socket = sender);
  }
}
