import type { ArrayType, TypedArray } from '../system/typed-array.ts';
import { onGrid, planGrid, type Cartesian, type Grid } from './cartesian.ts';
import { allgather } from './collectives/allgather.ts';
import { allreduce } from './collectives/allreduce.ts';
import { barrier } from './collectives/barrier.ts';
import { broadcast } from './collectives/broadcast.ts';
import { Collective } from './collectives/call.ts';
import { Composites } from './collectives/composite.ts';
import { exchange } from './collectives/exchange.ts';
import { gather } from './collectives/gather.ts';
import type { Options } from './collectives/options.ts';
import { permute } from './collectives/permute.ts';
import { reduceScatter } from './collectives/reduce-scatter.ts';
import { reduce } from './collectives/reduce.ts';
import { scan } from './collectives/scan.ts';
import { scatter } from './collectives/scatter.ts';
import { Shape, type CollectiveName } from './collectives/signature.ts';
import { split, type Choice } from './collectives/split.ts';
import type { Progress } from './engine/progress.ts';
import { receiveNow, sendNow, sendrecvNow } from './express/messages.ts';
import type { Round } from './express/round.ts';
import { Farm, packItems, type Task } from './farm.ts';
import type { Group } from './group.ts';
import {
  PointToPoint,
  probe,
  recv,
  send,
  sendrecv,
  tryProbe,
  type Message,
  type MessageInfo,
  type ProbeOptions,
  type ReceiveOptions,
} from './point-to-point.ts';
import type { Operator } from './reduction/operators.ts';
import { createSharedArray, type SharedArray } from './shared-array/shared-array.ts';
import { Window } from './shared-array/window.ts';
import type { Sortable } from './sort/sort.ts';
import { shareOf, type Share } from './team.ts';
import type { Parcel } from './values/parcel.ts';
import { checkOptions, checkWhole, show } from './values/show.ts';

interface Rooted {
  readonly root?: number;
}

interface Blocked {
  readonly block?: number;
}

interface Comparing<T> {
  readonly compare?: (a: T, b: T) => number;
}

interface Into<A> {
  readonly into: A;
}

/** `into` for a result of type `T`. */
interface MaybeInto<T> {
  readonly into?: T;
}

/** A group of ranks that exchange messages. Every call starts at once, and may be awaited later. */
export class Communicator {
  readonly rank: number;
  readonly size: number;
  /** The name of this rank's host. */
  readonly host: string;
  /** @internal */
  protected readonly group: Group;
  readonly #progress: Progress;
  readonly #round: Round | undefined;
  readonly #composites: Composites;

  /** @internal */
  constructor(group: Group) {
    const { job, progress } = group.engine;
    this.rank = group.rank;
    this.size = group.size;
    this.host = job.hosts[job.rank];
    this.group = group;
    Object.defineProperty(this, 'group', { enumerable: false });
    this.#progress = progress;
    this.#round = group.round;
    this.#composites = new Composites(group, (inner) => new Communicator(inner));
  }

  /** A rank's share of `n` items. The first `n % size` ranks get one more. */
  block(n: number, rank: number = this.rank): Share {
    this.group.checkRank(rank, 'rank');
    return shareOf(checkWhole(n, 'n'), this.size, rank);
  }

  /** Seconds, monotonic. */
  time(): number {
    return this.group.engine.time();
  }

  /** How many frames this process has sent and received. A small message is one frame. */
  traffic(): { sent: number; received: number } {
    const totals = { sent: 0, received: 0 };
    for (const { sent, received } of this.group.engine.peers) {
      totals.sent += sent;
      totals.received += received;
    }
    return totals;
  }

  /** Prints the reason, and ends the whole job with that exit code. */
  abort(code = 1, reason?: string): never {
    const { job } = this.group.engine;
    const status = Number.isInteger(code) && code >= 0 && code <= 255 ? code : 1;
    return job.fail(status, `aborted with ${code}${reason ? `: ${reason}` : ''}`);
  }

  /** Up to 64 KiB completes without a matching receive, within a budget. A larger message may wait for it. */
  send(data: unknown, dest: number, options?: { readonly tag?: number }): Promise<void> {
    return (
      sendNow(this.group, data, dest, options) ??
      this.#progress.run(new PointToPoint('send', options, false), send(this.group, data, dest, options))
    );
  }

  recv<A extends TypedArray>(source: number, options: ReceiveOptions & Into<A>): Promise<A>;
  recv<T = unknown>(source: number, options?: ReceiveOptions): Promise<T>;
  recv(source: number, options?: ReceiveOptions): Promise<unknown> {
    return (
      receiveNow(this.group, source, options) ??
      this.#progress.run(new PointToPoint('recv', options, false), recv(this.group, source, options, false))
    );
  }

  /** As `recv`, with the message's source and tag. */
  recvMessage<A extends TypedArray>(source: number, options: ReceiveOptions & Into<A>): Promise<Message<A>>;
  recvMessage<T = unknown>(source: number, options?: ReceiveOptions): Promise<Message<T>>;
  recvMessage(source: number, options?: ReceiveOptions): Promise<unknown> {
    const call = new PointToPoint('recvMessage', options, false);
    return this.#progress.run(call, recv(this.group, source, options, true));
  }

  /** Waits for a message, and leaves it for a receive. */
  probe(source: number, options?: ProbeOptions): Promise<MessageInfo> {
    return this.#progress.run(new PointToPoint('probe', options, false), probe(this.group, source, options));
  }

  tryProbe(source: number, options?: { readonly tag?: number }): MessageInfo | undefined {
    return tryProbe(this.group, source, options);
  }

  /** Sends and receives at once. `NO_RANK` as either peer skips that half. */
  sendrecv<T>(
    data: T,
    dest: number,
    source: number,
    options?: ProbeOptions & MaybeInto<T>,
  ): Promise<T | undefined>;
  sendrecv(data: unknown, dest: number, source: number, options?: ReceiveOptions): Promise<unknown> {
    return (
      sendrecvNow(this.group, data, dest, source, options) ??
      this.#progress.run(
        new PointToPoint('sendrecv', options, true),
        sendrecv(this.group, data, dest, source, options),
      )
    );
  }

  barrier(): Promise<void> {
    const call = new Collective(this.group, Shape.barrier);
    return (this.#round?.barrier(call) as Promise<void>) ?? this.group.run(call, barrier(call));
  }

  /** The root's value, on every rank. */
  broadcast<A extends TypedArray>(data: A | null | undefined, options: Rooted & Into<A>): Promise<A>;
  broadcast<T>(data: T | null | undefined, options?: Rooted & MaybeInto<T>): Promise<T>;
  broadcast(data: unknown, options?: Options): Promise<unknown> {
    const call = new Collective(this.group, Shape.broadcast);
    return (
      this.#round?.broadcast(call, data, options) ?? this.group.run(call, broadcast(call, data, options))
    );
  }

  /** The reduction on the root, and `undefined` elsewhere. Typed arrays reduce element by element. */
  reduce<T>(data: T, op: Operator<T>, options?: Rooted & MaybeInto<T>): Promise<T | undefined>;
  reduce(data: unknown, op: unknown, options?: Options): Promise<unknown> {
    const call = new Collective(this.group, Shape.reduce);
    return (
      this.#round?.reduce(call, data, op, options, 'root') ??
      this.group.run(call, reduce(call, data, op, options))
    );
  }

  /** The reduction, with the same bits on every rank. */
  allreduce<T>(data: T, op: Operator<T>, options?: MaybeInto<T>): Promise<T>;
  allreduce(data: unknown, op: unknown, options?: Options): Promise<unknown> {
    const call = new Collective(this.group, Shape.allreduce);
    return (
      this.#round?.reduce(call, data, op, options, 'all') ??
      this.group.run(call, allreduce(call, data, op, options))
    );
  }

  /** The reduction of the ranks up to and including this one. */
  scan<T>(data: T, op: Operator<T>, options?: MaybeInto<T>): Promise<T>;
  scan(data: unknown, op: unknown, options?: Options): Promise<unknown> {
    const call = new Collective(this.group, Shape.scan);
    return (
      this.#round?.reduce(call, data, op, options, 'inclusive') ??
      this.group.run(call, scan(call, data, op, options, false))
    );
  }

  /** The reduction of the ranks before this one: `undefined` on rank 0. */
  exscan<T>(data: T, op: Operator<T>, options?: MaybeInto<T>): Promise<T | undefined>;
  exscan(data: unknown, op: unknown, options?: Options): Promise<unknown> {
    const call = new Collective(this.group, Shape.exscan);
    return (
      this.#round?.reduce(call, data, op, options, 'exclusive') ??
      this.group.run(call, scan(call, data, op, options, true))
    );
  }

  /** This rank's `block` of the reduced array. */
  reduceScatter<A extends TypedArray>(array: A, op: Operator<A>, options?: MaybeInto<A>): Promise<A>;
  reduceScatter(array: TypedArray, op: unknown, options?: Options): Promise<unknown> {
    const call = new Collective(this.group, Shape.reduceScatter);
    return (
      this.#round?.reduce(call, array, op, options, 'share') ??
      this.group.run(call, reduceScatter(call, array, op, options))
    );
  }

  /** Every rank's value on the root, and `undefined` elsewhere. With `into`, the arrays are joined. */
  gather<T>(data: T, options?: Rooted & { readonly into?: undefined }): Promise<T[] | undefined>;
  gather<A extends TypedArray>(data: A, options: Rooted & Into<A | undefined>): Promise<A | undefined>;
  gather(data: unknown, options?: Options): Promise<unknown> {
    const call = new Collective(this.group, Shape.gather);
    return this.#round?.gather(call, data, options) ?? this.group.run(call, gather(call, data, options));
  }

  /** Every rank's value, on every rank. With `into`, the arrays are joined. */
  allgather<A extends TypedArray>(data: A, options: Into<A>): Promise<A>;
  allgather<T>(data: T, options?: { readonly into?: undefined }): Promise<T[]>;
  allgather<A extends TypedArray>(data: A, options?: MaybeInto<A>): Promise<A | A[]>;
  allgather(data: unknown, options?: Options): Promise<unknown> {
    const call = new Collective(this.group, Shape.allgather);
    return (
      this.#round?.allgather(call, data, options) ?? this.group.run(call, allgather(call, data, options))
    );
  }

  /** This rank's part of the root's `parts`: one value for each rank, or a typed array cut by `block`. */
  scatter<A extends TypedArray>(parts: A | null | undefined, options?: Rooted & MaybeInto<A>): Promise<A>;
  scatter<T>(parts: readonly T[] | null | undefined, options?: Rooted & MaybeInto<T>): Promise<T>;
  scatter(parts: unknown, options?: Options): Promise<unknown> {
    const call = new Collective(this.group, Shape.scatter);
    return this.#round?.scatter(call, parts, options) ?? this.group.run(call, scatter(call, parts, options));
  }

  /** All-to-all: a part from each rank. `parts` is as for `scatter`. With `into`, the arrays are joined. */
  exchange<A extends TypedArray>(parts: A | readonly A[], options: Into<A>): Promise<A>;
  exchange<A extends TypedArray>(parts: A, options?: { readonly into?: undefined }): Promise<A[]>;
  exchange<T>(parts: readonly T[], options?: { readonly into?: undefined }): Promise<T[]>;
  exchange<A extends TypedArray>(parts: A | readonly A[], options?: MaybeInto<A>): Promise<A | A[]>;
  exchange(parts: unknown, options?: Options): Promise<unknown> {
    const call = new Collective(this.group, Shape.exchange);
    return (
      this.#round?.exchange(call, parts, options) ?? this.group.run(call, exchange(call, parts, options))
    );
  }

  /** Rank `i`'s data goes to rank `perm[i]`. */
  permute<T>(data: T, perm: ArrayLike<number>, options?: MaybeInto<T>): Promise<T>;
  permute(data: unknown, perm: ArrayLike<number>, options?: Options): Promise<unknown> {
    const call = new Collective(this.group, Shape.permute);
    return (
      this.#round?.permute(call, data, perm, options) ??
      this.group.run(call, permute(call, data, perm, options))
    );
  }

  /** This rank's slice of the globally sorted sequence, as long as the slice it gave. Stable. */
  sort<A extends TypedArray>(data: A, options?: Comparing<A[number]>): Promise<A>;
  sort<T>(data: readonly T[], options?: Comparing<T>): Promise<T[]>;
  sort(data: Sortable, options?: Comparing<never>): Promise<unknown> {
    const terms = (): string => (checkOptions(options), '');
    return this.#composites.run('sort', terms, async (comm) =>
      (await import('./sort/sort.ts')).sort(comm, data, options as Comparing<unknown>),
    );
  }

  /** As `sort`, with `values` carried along. */
  sortByKey<K extends Sortable, V extends Sortable>(keys: K, values: V): Promise<{ keys: K; values: V }> {
    return this.#composites.run('sortByKey', noTerms, async (comm) =>
      (await import('./sort/sort.ts')).sortByKey(comm, keys, values),
    );
  }

  /** A task farm: the root's `items` go to whichever rank is free, and the root gets the results in order. */
  map<T, R>(
    items: Iterable<T> | null | undefined,
    fn: Task<T, R>,
    options?: Rooted,
  ): Promise<R[] | undefined> {
    const { root = 0 } = options ?? {};
    let parcels: Parcel[];
    const terms = (): string => {
      checkOptions(options);
      this.group.checkRank(root, 'root');
      parcels = packItems(items, fn, this.rank === root);
      return `root ${root}`;
    };
    return this.#composites.run<R[] | undefined>('map', terms, (comm, group) => {
      const farm = new Farm(comm, group, root, fn);
      return this.rank === root ? farm.lead(parcels) : farm.serve();
    });
  }

  /** A zero-filled array whose element `i` lives on rank `floor(i / block) % size`, or by the `block` rule. */
  sharedArray<A extends TypedArray>(
    Type: ArrayType<A>,
    length: number,
    options?: Blocked,
  ): Promise<SharedArray<A>>;
  sharedArray<C extends ArrayType>(
    Type: C,
    length: number,
    options?: Blocked,
  ): Promise<SharedArray<InstanceType<C>>>;
  sharedArray(Type: ArrayType, length: number, options?: Blocked): Promise<SharedArray> {
    this.group.window ??= new Window(this.group);
    const call = new Collective(this.group, Shape.sharedArray);
    return this.group.run(call, createSharedArray(call, this.#composites, Type, length, options));
  }

  /** The ranks that gave the same `color`, ordered by `key` and then by their ranks here. */
  split(color: number, key?: number): Promise<Communicator>;
  split(color: number | undefined, key?: number): Promise<Communicator | undefined>;
  split(color: number | undefined, key = 0): Promise<Communicator | undefined> {
    return this.#split('split', { color, key }, (comm) => comm);
  }

  /** The ranks of this rank's host. */
  splitByHost(): Promise<Communicator> {
    return this.#split(
      'splitByHost',
      { color: this.group.engine.job.hosts.indexOf(this.host), key: 0 },
      (comm) => comm,
    );
  }

  /** The same ranks, with messages of their own. */
  dup(): Promise<Communicator> {
    return this.#split('dup', { color: 0, key: 0 }, (comm) => comm);
  }

  /** The same ranks as a grid. A 0 in `dims` is chosen to make the grid as even as can be. */
  cartesian(
    dims: readonly number[],
    options?: { readonly periodic?: boolean | readonly boolean[] },
  ): Promise<Cartesian> {
    let grid: Grid;
    const terms = (): string => show((grid = planGrid(this.size, dims, options)));
    return this.#split('cartesian', { color: 0, key: 0, terms }, (comm) => onGrid(comm, grid));
  }

  /** Gives `undefined` only for an `undefined` colour. */
  #split<T>(name: CollectiveName, choice: Choice, use: (comm: Communicator) => T): Promise<T> {
    const call = new Collective(this.group, Shape[name]);
    return this.group.run(
      call,
      split(call, choice, (group) => use(new Communicator(group))),
    ) as Promise<T>;
  }
}

function noTerms(): string {
  return '';
}
