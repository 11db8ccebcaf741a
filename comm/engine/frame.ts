// A frame is what a lane carries: an envelope and a payload. A message is one Whole frame, or an Offer
// whose bytes follow in Chunks or are copied straight from the sender's memory.
import type { TypedArray } from '../../system/typed-array.ts';
import { ELEMENT_BYTES, NOTHING, STORAGE } from '../values/parcel.ts';
import type { Incoming } from './incoming.ts';

export const Kind = {
  Whole: 1,
  Offer: 2,
  Chunk: 3,
  /** The receiver of an offer asks for its bytes up to `length`. */
  Grant: 4,
  /** The receiver of an offer invites the sender to copy a part, and the sender says that it has. */
  Help: 5,
  Helped: 6,
  /** The sender's buffer is no longer needed. */
  Done: 7,
  /** `length` bytes of the sender's budget have been received. */
  Credit: 8,
  /** A rank that has waited long in a collective shows its signature. */
  Check: 9,
} as const;

/** A message up to this size never waits for its receive while the budget lasts. */
export const WHOLE_BYTES = 65536;

/** What the ranks in a collective must agree on. */
export interface Signature {
  /** The call, operator and element type, as bit fields. */
  readonly shape: number;
  readonly root: number;
  readonly length: number;
}

export const UNSIGNED: Signature = { shape: 0, root: 0, length: 0 };

export class Envelope implements Signature {
  kind = 0;
  /** The payload's parcel code. */
  type = 0;
  /** The receiver's mailbox. */
  context = 0;
  /** A user's tag, a collective's sequence number, or an offer's id in the frames that follow it. */
  tag = 0;
  shape = 0;
  root = 0;
  length = 0;
}

/** How long a received payload lasts, and who else can see its buffer. */
export const Lease = { Borrowed: 0, Shared: 1, Owned: 2 } as const;

export interface Frame extends Envelope {
  /** The sender's world rank. */
  readonly source: number;
  payload: TypedArray;
  lease: number;
  /** Set on an Offer. */
  offer: Incoming | undefined;
}

/** The way to one peer. It keeps frames in order and never drops one. */
export interface Lane {
  /** Copies the envelope, and the payload too unless it is `held` unchanged until the peer is Done. */
  send(envelope: Envelope, payload: TypedArray, held: boolean): void;
  /** Delivers one frame from the peer if one has come. A lane that the event loop drives gives false. */
  poll(): boolean;
  /** Whether the peer might not get a Whole frame without this rank's further help. */
  isCongested(): boolean;
  /** The most that goes as one frame while the budget lasts: `WHOLE_BYTES`, or more. */
  readonly wholeBytes: number;
  readonly chunkBytes: number;
  /** How much of one offer may be under way. */
  readonly windowBytes: number;
}

export const HEADER_BYTES = 32;

/** The header's first word, never 0. It is written last, so that on shared memory it publishes the frame. */
export function firstWord(envelope: Envelope): number {
  return envelope.kind | (envelope.type << 8);
}

export function writeRestOfHeader(view: DataView, at: number, envelope: Envelope, byteLength: number): void {
  view.setInt32(at + 4, byteLength, true);
  view.setInt32(at + 8, envelope.context, true);
  view.setInt32(at + 12, envelope.tag, true);
  view.setInt32(at + 16, envelope.shape, true);
  view.setInt32(at + 20, envelope.root, true);
  view.setFloat64(at + 24, envelope.length, true);
}

export function payloadBytes(view: DataView, at: number): number {
  return view.getInt32(at + 4, true);
}

export function payloadType(view: DataView, at: number): number {
  return view.getUint8(at + 1);
}

/** Whether the header is that of a Whole frame with this address and signature. */
export function isWholeFor(
  view: DataView,
  at: number,
  context: number,
  tag: number,
  own: Signature,
): boolean {
  return (
    view.getUint8(at) === Kind.Whole &&
    view.getInt32(at + 8, true) === context &&
    view.getInt32(at + 12, true) === tag &&
    view.getInt32(at + 16, true) === own.shape &&
    view.getInt32(at + 20, true) === own.root &&
    view.getFloat64(at + 24, true) === own.length
  );
}

/** The frame whose header is at `at`, and whose payload is at `byteOffset` in `buffer`. */
export function readFrame(
  source: number,
  view: DataView,
  at: number,
  buffer: ArrayBuffer,
  byteOffset: number,
  lease: number,
): Frame {
  const type = payloadType(view, at);
  const byteLength = payloadBytes(view, at);
  const isNothing = byteLength === 0 && type === NOTHING.type;
  return {
    kind: view.getUint8(at),
    type,
    context: view.getInt32(at + 8, true),
    tag: view.getInt32(at + 12, true),
    shape: view.getInt32(at + 16, true),
    root: view.getInt32(at + 20, true),
    length: view.getFloat64(at + 24, true),
    source,
    payload: isNothing
      ? NOTHING.array
      : new STORAGE[type](buffer, byteOffset, byteLength / ELEMENT_BYTES[type]),
    lease,
    offer: undefined,
  };
}

export function messageType(frame: Frame): number {
  return frame.offer ? frame.offer.type : frame.type;
}

export function messageLength(frame: Frame): number {
  return frame.offer ? frame.offer.length : frame.payload.length;
}
