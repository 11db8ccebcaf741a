// The task farm. On one host, all ranks take items from a list in the root's heap, so that a long task on the
// root holds nobody up. Otherwise the root only deals them out. A result's tag is its item's index.
import { release, reserve } from '../system/alloc.ts';
import { heap } from '../system/heap.ts';
import { bundle, unbundle } from './collectives/bundle.ts';
import type { Communicator } from './communicator.ts';
import type { Group } from './group.ts';
import { ANY_SOURCE, ANY_TAG, sendParcel } from './point-to-point.ts';
import { BYTES, NOTHING, pack, privateCopy, unpackCopy, type Parcel } from './values/parcel.ts';
import { show, traceOf } from './values/show.ts';

export type Task<T, R> = (item: T, index: number) => R | PromiseLike<R>;

/** The largest tag, which no item has. */
const NO_MORE = 2 ** 31 - 1;
/** The count of items taken comes first in the list, on a cache line of its own. */
const COUNTER_BYTES = 64;
const MOST_LIST_BYTES = 2 ** 30;

export function packItems(items: unknown, fn: unknown, isRoot: boolean): Parcel[] {
  if (typeof fn !== 'function') throw new TypeError(`\`fn\` must be a function, not ${show(fn)}`);
  if (!isRoot) return [];
  const isList =
    typeof items === 'object' && items !== null && (Symbol.iterator in items || 'length' in items);
  if (!isList) throw new TypeError(`the root's \`items\` must be an array, not ${show(items)}`);
  return Array.from(items as Iterable<unknown>, (item) => pack(item));
}

export class Farm<T, R> {
  private readonly comm: Communicator;
  private readonly group: Group;
  private readonly root: number;
  private readonly fn: Task<T, R>;

  constructor(comm: Communicator, group: Group, root: number, fn: Task<T, R>) {
    this.comm = comm;
    this.group = group;
    this.root = root;
    this.fn = fn;
  }

  async lead(items: Parcel[]): Promise<R[]> {
    const { comm, root } = this;
    const results = new Array<R>(items.length).fill(undefined as R);
    if (comm.size === 1) {
      for (const [index, item] of items.entries())
        results[index] = unpackCopy(await this.work(unpackCopy(item) as T, index)) as R;
      return results;
    }
    const list = this.publish(items);
    await comm.broadcast(list, { root });
    let next = 0;
    const deals: Promise<void>[] = [];
    const deal = (rank: number): void => {
      const tag = next < items.length ? next++ : NO_MORE;
      deals.push(sendParcel(this.group, 'map', tag === NO_MORE ? NOTHING : items[tag], rank, tag));
    };
    if (list) deals.push(this.takeFrom(heap().buffer, list.offset, list.byteLength));
    else for (let rank = 0; rank < comm.size; rank++) if (rank !== root) deal(rank);
    for (let count = 0; count < items.length; count++) {
      const { data, source, tag } = await comm.recvMessage<R>(ANY_SOURCE, { tag: ANY_TAG });
      results[tag] = data;
      if (!list) deal(source);
    }
    await Promise.all(deals);
    await comm.barrier();
    if (list) release(list.offset, list.byteLength);
    return results;
  }

  async serve(): Promise<undefined> {
    const { comm, root } = this;
    const list = await comm.broadcast<ReturnType<typeof this.publish>>(undefined, { root });
    if (list)
      await this.takeFrom(
        this.group.peers[root].memory!.view(-list.offset, list.byteLength),
        0,
        list.byteLength,
      );
    while (!list) {
      const { data, tag } = await comm.recvMessage<T>(root, { tag: ANY_TAG });
      if (tag === NO_MORE) break;
      await this.report(await this.work(data, tag), tag);
    }
    await comm.barrier();
  }

  /** Puts the items in the heap if every rank can read them there. */
  private publish(items: Parcel[]): { offset: number; byteLength: number } | undefined {
    const { everyone, peers } = this.group;
    const isReadable = everyone.sharesMemory && peers[everyone.rankAfter(1)].memory!.mapsHeap;
    if (!isReadable || items.reduce((sum, { array }) => sum + array.byteLength, 0) > MOST_LIST_BYTES)
      return undefined;
    const bytes = bundle(items).array as Uint8Array;
    const byteLength = COUNTER_BYTES + bytes.length;
    const offset = reserve(byteLength);
    heap()
      .bytes.fill(0, offset, offset + COUNTER_BYTES)
      .set(bytes, offset + COUNTER_BYTES);
    return { offset, byteLength };
  }

  private async takeFrom(buffer: ArrayBuffer, offset: number, byteLength: number): Promise<void> {
    const taken = new Int32Array(buffer, offset, 1);
    const array = new Uint8Array(buffer, offset + COUNTER_BYTES, byteLength - COUNTER_BYTES);
    const items = unbundle({ type: BYTES, array });
    const reports: Promise<void>[] = [];
    for (let index; (index = Atomics.add(taken, 0, 1)) < items.length;) {
      reports.push(this.report(await this.work(unpackCopy(items[index]!) as T, index), index));
      const turn = this.group.engine.progress.turnIfDue();
      if (turn) await turn;
    }
    await Promise.all(reports);
  }

  /** The result, packed at once: the task may reuse its array for the next item. */
  private async work(item: T, index: number): Promise<Parcel> {
    try {
      const { type, array } = pack(await this.fn(item, index));
      return { type, array: privateCopy(type, array) };
    } catch (error) {
      return this.group.engine.job.fail(1, `failed in map, on item ${index}: ${traceOf(error)}`);
    }
  }

  private report(result: Parcel, index: number): Promise<void> {
    return sendParcel(this.group, 'map', result, this.root, index);
  }
}
