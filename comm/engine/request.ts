// Requests are the steps that calls are made of. A call is a generator that yields the request it waits for.
import type { TypedArray } from '../../system/typed-array.ts';
import { filled, fits } from '../values/into.ts';
import { copyInto, copyOf, holdsArray, NOTHING, privateCopy, type Parcel } from '../values/parcel.ts';
import { Lease, type Signature } from './frame.ts';
import type { Peer } from './peer.ts';

export type Steps<T> = Generator<Request, T, void>;

export const State = { Waiting: 0, Matched: 1, Done: 2 } as const;

export interface Waiter {
  wake(): void;
}

export class Request {
  state: number = State.Waiting;
  /** The state at which the waiter is woken. */
  goal: number = State.Done;
  waiter: Waiter | undefined = undefined;
  /** Who must act, if that is known. */
  readonly peer: Peer | undefined;

  constructor(peer: Peer | undefined) {
    this.peer = peer;
  }

  reach(state: number): void {
    this.state = state;
    const { waiter } = this;
    if (waiter === undefined || state < this.goal) return;
    this.waiter = undefined;
    waiter.wake();
  }
}

/** Stands for every request that was done as soon as it was made. */
export const DONE = new Request(undefined);
DONE.state = State.Done;

export function* all(requests: readonly Request[]): Steps<void> {
  for (let index = 0; index < requests.length; index++) {
    if (requests[index].state !== State.Done) yield requests[index];
  }
}

/** Waits for something outside the engine. */
export function* until<T>(promise: Promise<T>): Steps<T> {
  const request = new Request(undefined);
  let outcome: (() => T) | undefined;
  void promise
    .then(
      (value) => (outcome = () => value),
      (error: unknown) =>
        (outcome = () => {
          throw error;
        }),
    )
    .then(() => request.reach(State.Done));
  yield request;
  return outcome!();
}

/** Holds each message of a collective to the receiver's own call. */
export interface Verifier {
  verify(source: number, theirs: Signature): void;
}

/** Once done, it is also the parcel received. */
export class Receive extends Request implements Parcel {
  /** A world rank and a tag, or ANY until it is matched. */
  source: number;
  tag: number;
  readonly into: TypedArray | undefined;
  readonly at: number;
  /**
   * A collective's receive takes a message that does not fit `into` into a new array. A user's has no
   * verifier, and fails, leaving the message for another.
   */
  readonly verifier: Verifier | undefined;
  type = 0;
  length = 0;
  /** Whether the elements are in `into`. */
  placed = false;
  hasFailed = false;
  error: unknown = undefined;
  private own: TypedArray = NOTHING.array;

  constructor(
    peer: Peer | undefined,
    source: number,
    tag: number,
    into: TypedArray | undefined,
    at: number,
    verifier: Verifier | undefined,
  ) {
    super(peer);
    this.source = source;
    this.tag = tag;
    this.into = into;
    this.at = at;
    this.verifier = verifier;
  }

  get array(): TypedArray {
    if (!this.placed) return this.own;
    return this.at === 0
      ? filled(this.into!, this.length)
      : this.into!.subarray(this.at, this.at + this.length);
  }

  set array(own: TypedArray) {
    this.own = own;
  }

  /** Learns what is coming, and so whether it goes to `into`. */
  expect(type: number, length: number): void {
    this.type = type;
    this.length = length;
    this.placed = this.into !== undefined && fits(this.into, this.at, type, length);
  }

  fill(array: TypedArray, lease: number): void {
    if (this.placed) copyInto(this.into!, array, this.at);
    else if (lease === Lease.Owned) this.own = array;
    else if (holdsArray(this.type)) this.own = copyOf(this.type, array);
    else this.own = lease === Lease.Shared ? array : privateCopy(this.type, array);
    this.reach(State.Done);
  }

  fail(error: unknown): void {
    this.hasFailed = true;
    this.error = error;
    this.reach(State.Done);
  }
}
