// UPC's shared arrays: one index space over the memory of all the ranks.
import { ARRAY_TYPES, type ArrayType, type TypedArray } from '../../system/typed-array.ts';
import type { Collective } from '../collectives/call.ts';
import type { Composites } from '../collectives/composite.ts';
import type { Communicator } from '../communicator.ts';
import { all, type Request, type Steps } from '../engine/request.ts';
import type { Group } from '../group.ts';
import { PointToPoint } from '../point-to-point.ts';
import type { ElementOperator, Located, Operator } from '../reduction/operators.ts';
import type { Share } from '../team.ts';
import { copier } from '../values/copier.ts';
import {
  arrayCode,
  copyInto,
  copyOf,
  elementCode,
  newArray,
  pack,
  STORAGE,
  unpack,
} from '../values/parcel.ts';
import { checkOptions, checkWhole, show } from '../values/show.ts';
import { atomicAdd } from './atomic-add.ts';
import { Layout } from './layout.ts';
import { describeOperator, prefixReduce, reduceElements } from './reduce.ts';
import { Access, type Exposed, type Window } from './window.ts';

export function* createSharedArray<T extends TypedArray>(
  call: Collective,
  composites: Composites,
  Type: ArrayType<T>,
  length: number,
  options: { readonly block?: number } | undefined,
): Steps<SharedArray<T>> {
  checkOptions(options);
  const block = options?.block;
  if (!(ARRAY_TYPES as readonly unknown[]).includes(Type)) {
    throw new TypeError(`\`Type\` must be a typed array class, such as Float64Array, not ${show(Type)}`);
  }
  const { group } = call;
  const layout = new Layout(checkWhole(length, 'length'), group.size, block);
  const terms = `${Type.name}, ${length}${block === undefined ? '' : `, block ${checkWhole(block, 'block', 1)}`}`;
  return new SharedArray(group, composites, layout, yield* group.window!.expose(call, Type, layout, terms));
}

/** A method's type is compared loosely, so that any `SharedArray<T>` can stand for a `SharedArray`. */
interface OnElements<E> {
  combine(a: E, b: E): E;
}

/** An array spread over a communicator's ranks. Writes are visible to all after its next collective. */
export class SharedArray<T extends TypedArray = TypedArray> {
  readonly length: number;
  /** This rank's elements. */
  readonly local: T;
  readonly #group: Group;
  readonly #window: Window;
  readonly #composites: Composites;
  readonly #layout: Layout;
  readonly #exposed: Exposed<T>;
  readonly #type: number;
  /** Whether every part can be reached directly, so that an access is over when its call returns. */
  readonly #isMapped: boolean;

  /** @internal */
  constructor(group: Group, composites: Composites, layout: Layout, exposed: Exposed<T>) {
    this.length = layout.length;
    this.local = exposed.parts[group.rank]!;
    this.#group = group;
    this.#window = group.window!;
    this.#composites = composites;
    this.#layout = layout;
    this.#exposed = exposed;
    this.#type = arrayCode(this.local);
    this.#isMapped = exposed.parts.every((part) => part !== undefined);
  }

  owner(i: number): number {
    return this.#layout.owner(checkWhole(i, 'i', 0, this.length - 1));
  }

  globalIndex(localIndex: number): number {
    return this.#layout.globalIndex(
      this.#group.rank,
      checkWhole(localIndex, 'localIndex', 0, this.local.length - 1),
    );
  }

  /** A copy of `count` elements from `start`, whoever owns them. */
  get(start: number, count: number): Promise<T> {
    return this.#run('sharedArray.get', this.#get(start, count));
  }

  put(start: number, array: ArrayLike<T[number]>): Promise<void> {
    return this.#write('sharedArray.put', this.#put(start, array));
  }

  /** Adds atomically, and gives the old value. */
  fetchAdd(i: number, value: T[number]): Promise<T[number]> {
    return this.#write('sharedArray.fetchAdd', this.#fetchAdd(i, value));
  }

  /** One value from all the elements, or a range of them, on every rank. Sums never wrap. */
  reduce(op: 'minloc' | 'maxloc', range?: Partial<Share>): Promise<Located & { value: T[number] }>;
  reduce(op: ElementOperator | OnElements<T[number]>['combine'], range?: Partial<Share>): Promise<T[number]>;
  reduce(op: Operator<T[number]>, range: Partial<Share> = {}): Promise<unknown> {
    const { start = 0, count = this.length - start } = range;
    const terms = (): string => {
      checkOptions(range);
      this.#checkRange(start, count);
      return `${this.#name}, ${describeOperator(op, this.#type, true)}, start ${start}, count ${count}`;
    };
    return this.#composites.run('sharedArray.reduce', terms, async (comm) => {
      // A named operator takes its terms in any order, so they can stay where they are.
      const inOrder = typeof op === 'function' && !this.#layout.isContiguous;
      const part = inOrder
        ? shifted(comm.block(count), start)
        : this.#layout.localRange(comm.rank, start, count);
      const elements = inOrder ? await this.get(part.start, part.count) : this.#slice(part);
      return reduceElements(comm, elements, op as Operator<unknown>, (index) =>
        this.globalIndex(part.start + index),
      );
    });
  }

  /** Inclusive, in global index order: in place, or into an array of the same layout. */
  prefixReduce(
    op: ElementOperator | OnElements<T[number]>['combine'],
    options: { readonly into?: SharedArray<T> } = {},
  ): Promise<SharedArray<T>> {
    const { into = this } = options;
    const terms = (): string => {
      checkOptions(options);
      if (options instanceof SharedArray) throw new TypeError('options go in an object: write { into }');
      const isAlike = into instanceof SharedArray && into.#group === this.#group && into.#type === this.#type;
      if (!isAlike || !into.#layout.isSame(this.#layout)) {
        throw new TypeError('`into` must be a shared array of the same communicator, type, length and block');
      }
      return `${this.#name}, ${describeOperator(op, this.#type, false)}, into ${into.#name}`;
    };
    const isDirect = into !== this && this.#layout.isContiguous;
    return this.#composites.run('sharedArray.prefixReduce', terms, (comm) =>
      this.#transform(comm, into, (elements) =>
        prefixReduce(comm, elements, op as Operator<unknown>, isDirect ? into.local : undefined),
      ),
    );
  }

  /** In place and stable, in global index order. */
  sort(options?: { compare?(a: T[number], b: T[number]): number }): Promise<SharedArray<T>> {
    return this.#composites.run(
      'sharedArray.sort',
      () => (checkOptions(options), this.#name),
      (comm) => this.#transform(comm, this, (elements) => comm.sort(elements, options)),
    );
  }

  get #name(): string {
    return `the array made by collective ${this.#exposed.id + 1}`;
  }

  /** Gives each rank one range of the elements, in rank order, and stores what becomes of them in `into`. */
  async #transform(
    comm: Communicator,
    into: SharedArray<T>,
    change: (elements: T) => Promise<T>,
  ): Promise<SharedArray<T>> {
    if (this.#layout.isContiguous) {
      const changed = await change(this.local);
      if (changed !== into.local) copyInto(into.local, changed, 0);
    } else {
      const { start, count } = comm.block(this.length);
      await into.put(start, await change(await this.get(start, count)));
    }
    await comm.barrier();
    return into;
  }

  #run<R>(name: string, steps: Steps<R>): Promise<R> {
    return this.#group.engine.progress.run(new PointToPoint(name, undefined, false), steps);
  }

  #write<R>(name: string, steps: Steps<R>): Promise<R> {
    const outcome = this.#run(name, steps);
    return this.#isMapped ? outcome : this.#window.track(outcome);
  }

  #slice({ start, count }: Share, part: T = this.local): T {
    return part.subarray(start, start + count) as T;
  }

  #checkRange(start: number, count: number): void {
    checkWhole(start, 'start', 0, this.length);
    if (start + checkWhole(count, 'count') <= this.length) return;
    throw new RangeError(
      `${count} elements from ${start} pass the end of a shared array of length ${this.length}`,
    );
  }

  *#get(start: number, count: number): Steps<T> {
    this.#checkRange(start, count);
    const { id, parts } = this.#exposed;
    const whole = newArray(this.#type, count) as T;
    const run = this.#isMapped ? this.#layout.runOf(start, count) : undefined;
    if (run) {
      copier(this.#type)(whole, 0, parts[run.rank]!, run.start, count);
      return whole;
    }
    const open: Request[] = [];
    const pieces = this.#layout.owners(start, count).map((rank) => {
      const range = this.#layout.localRange(rank, start, count);
      const piece = parts[rank] ? this.#slice(range, parts[rank]) : newArray(this.#type, range.count);
      if (!parts[rank])
        open.push(...this.#window.ask(rank, id, Access.Get, range.start, pack(range.count), piece));
      return { rank, range, piece };
    });
    yield* all(open);
    for (const { rank, range, piece } of pieces)
      this.#layout.copy('to whole', rank, range.start, piece, start, whole);
    return whole;
  }

  *#put(start: number, array: ArrayLike<T[number]>): Steps<void> {
    const whole = this.#asElements(array);
    this.#checkRange(start, whole.length);
    const { id, parts } = this.#exposed;
    const run = this.#isMapped ? this.#layout.runOf(start, whole.length) : undefined;
    if (run) return copyInto(parts[run.rank]!, whole, run.start);
    const open: Request[] = [];
    for (const rank of this.#layout.owners(start, whole.length)) {
      const range = this.#layout.localRange(rank, start, whole.length);
      const piece = parts[rank] ? this.#slice(range, parts[rank]) : newArray(this.#type, range.count);
      this.#layout.copy('to piece', rank, range.start, piece, start, whole);
      if (!parts[rank]) open.push(...this.#window.ask(rank, id, Access.Put, range.start, pack(piece)));
    }
    yield* all(open);
  }

  #asElements(array: ArrayLike<T[number]>): TypedArray {
    const Type = STORAGE[this.#type];
    if (Array.isArray(array)) return new Type(array as never);
    if (elementCode(arrayCode(array)) !== this.#type) {
      throw new TypeError(`\`array\` must be a ${Type.name} or an array, not ${show(array)}`);
    }
    const elements = array as T;
    return elements.length > 1 && elements.buffer === this.local.buffer
      ? copyOf(this.#type, elements)
      : elements;
  }

  *#fetchAdd(i: number, value: T[number]): Steps<T[number]> {
    const rank = this.owner(i);
    const wanted = STORAGE[this.#type].name.startsWith('Big') ? 'bigint' : 'number';
    if (typeof value !== wanted) throw new TypeError(`\`value\` must be a ${wanted}, not ${show(value)}`);
    const { id, parts } = this.#exposed;
    const at = this.#layout.countBefore(rank, i);
    if (parts[rank]) return atomicAdd(parts[rank], at, value);
    const [sent, reply] = this.#window.ask(rank, id, Access.FetchAdd, at, pack(value));
    yield* all([sent, reply]);
    return unpack(reply) as T[number];
  }
}

function shifted({ start, count }: Share, by: number): Share {
  return { start: start + by, count };
}
