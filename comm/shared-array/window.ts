// One-sided access to the shared arrays of one communicator. A part whose heap is mapped here is used
// directly. For any other, its owner serves requests, even after its own program has ended.
import { alloc, heapOffset, pin } from '../../system/alloc.ts';
import type { ArrayType, TypedArray } from '../../system/typed-array.ts';
import { allgatherParcels } from '../collectives/allgather.ts';
import { synchronise } from '../collectives/barrier.ts';
import type { Collective } from '../collectives/call.ts';
import { isOneWay } from '../collectives/signature.ts';
import { meet } from '../collectives/split.ts';
import { UNSIGNED, type Frame } from '../engine/frame.ts';
import type { Mailbox } from '../engine/mailbox.ts';
import { Receive, until, type Request, type Steps } from '../engine/request.ts';
import type { Group } from '../group.ts';
import { PointToPoint } from '../point-to-point.ts';
import { NOTHING, pack, unpack, type Parcel } from '../values/parcel.ts';
import { atomicAdd } from './atomic-add.ts';
import type { Layout } from './layout.ts';

export const Access = { Get: 1, Put: 2, FetchAdd: 3 } as const;

/** One shared array's memory. */
export interface Exposed<T extends TypedArray> {
  readonly id: number;
  /** Each rank's elements, where they can be reached directly. */
  readonly parts: readonly (T | undefined)[];
}

/** Other ranks may use an array long after this one has dropped its communicator. */
const serving = new Set<Window>();

export class Window {
  private readonly group: Group;
  /** A request's signature holds the replies' context with the access, the array's id, and the first element. */
  private readonly requests: Mailbox;
  private readonly replies: Mailbox;
  private contexts: number[] = [];
  /** This rank's parts, each with the number of ranks that may still use its array. */
  private readonly served = new Map<number, { local: TypedArray; users: number }>();
  /** The arrays that this rank's program can no longer use. */
  private readonly dropped: number[] = [];
  private readonly registry = new FinalizationRegistry<number>((id) => this.dropped.push(id));
  private readonly openWrites = new Set<Promise<unknown>>();
  private lastTag = 0;

  constructor(group: Group) {
    this.group = group;
    serving.add(this);
    this.requests = group.engine.openMailbox();
    this.replies = group.engine.openMailbox();
    this.requests.onUnexpected = (request) => queueMicrotask(() => this.serve(request));
  }

  /** Collective. It also reclaims the arrays that every rank has dropped since the last one was made. */
  *expose<T extends TypedArray>(
    call: Collective,
    Type: ArrayType<T>,
    layout: Layout,
    terms: string,
  ): Steps<Exposed<T>> {
    const { rank: own, peers, everyone } = this.group;
    const id = call.sequence;
    const local = pin(alloc(Type, layout.countBefore(own, layout.length)));
    this.served.set(id, { local, users: peers.length });
    const dropped = Float64Array.from(this.dropped.splice(0));
    const cards = yield* meet(call, terms, [this.requests.context, -heapOffset(local), dropped.length]);
    this.contexts = cards.map(([requests]) => requests);
    if (cards.some(([, , count]) => count > 0)) {
      for (const { array } of yield* allgatherParcels(call, everyone, pack(dropped)))
        for (const each of array as Float64Array)
          if (--this.served.get(each)!.users === 0) this.served.delete(each);
    }
    const parts = cards.map(([, location], rank) => {
      const { memory } = peers[rank];
      const byteLength = layout.countBefore(rank, layout.length) * Type.BYTES_PER_ELEMENT;
      if (rank === own) return local;
      return location < 0 && memory?.mapsHeap ? new Type(memory.view(location, byteLength)) : undefined;
    });
    const exposed = { id, parts };
    this.registry.register(exposed, id);
    return exposed;
  }

  /** Starts an access to a rank's part from element `at`. The receive gets the reply, in `into` if it is given. */
  ask(
    rank: number,
    id: number,
    access: number,
    at: number,
    parcel: Parcel,
    into?: TypedArray,
  ): [Request, Receive] {
    const { engine, peers } = this.group;
    const peer = peers[rank];
    const tag = (this.lastTag = (this.lastTag + 1) & 0x7fffffff);
    const reply = engine.receive(this.replies, new Receive(peer, peer.rank, tag, into, 0, undefined));
    return [
      engine.send(
        peer,
        this.contexts[rank],
        tag,
        { shape: this.replies.context * 4 + access, root: id, length: at },
        parcel,
      ),
      reply,
    ];
  }

  /** Has the next collective wait for a write, so that one which was not awaited is visible after it too. */
  track<T>(write: Promise<T>): Promise<T> {
    this.openWrites.add(write);
    return write.finally(() => this.openWrites.delete(write));
  }

  /** Whether a collective needs more than its own steps. */
  mustFence(call: Collective): boolean {
    return this.openWrites.size > 0 || isOneWay(call);
  }

  /** A collective's steps, with a barrier if need be, so that every write before it is visible to all after it. */
  *fence<T>(call: Collective, steps: Steps<T>): Steps<T> {
    if (this.openWrites.size > 0) yield* until(Promise.allSettled(this.openWrites));
    try {
      return yield* steps;
    } finally {
      if (isOneWay(call) && call.hasEnded) yield* synchronise(call, this.group.everyone);
    }
  }

  private serve(request: Frame): void {
    const call = new PointToPoint('serving a shared array', undefined, false);
    void this.group.engine.progress.run(call, this.answer(request));
  }

  private *answer(request: Frame): Steps<void> {
    const { engine } = this.group;
    const { source, tag, shape, root: id, length: at } = request;
    const access = shape & 3;
    const peer = engine.peers[source];
    const { local } = this.served.get(id)!;
    const into = access === Access.Put ? local : undefined;
    const received = engine.receive(this.requests, new Receive(peer, source, tag, into, at, undefined));
    yield received;
    let reply = NOTHING;
    if (access === Access.FetchAdd) reply = pack(atomicAdd(local, at, unpack(received) as number | bigint));
    if (access === Access.Get) reply = pack(local.subarray(at, at + (unpack(received) as number)));
    yield engine.send(peer, shape >> 2, tag, UNSIGNED, reply);
  }
}
