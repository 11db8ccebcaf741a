// Collectives on the express path. Among a few ranks of one host, each is one round: every rank sends straight
// to those that need its data. The general path sends the same messages, so ranks may differ in their paths,
// and a rank that has sent may still change over. Each method gives `undefined` when it does.
import { isAllocated } from '../../system/alloc.ts';
import type { TypedArray } from '../../system/typed-array.ts';
import type { Collective } from '../collectives/call.ts';
import { isLed } from '../collectives/notices.ts';
import { isLedReduction, isOneRound, lacksKernels, partFor, termCount } from '../collectives/one-round.ts';
import type { Options } from '../collectives/options.ts';
import { sourceIn } from '../collectives/permute.ts';
import { permutationCode } from '../collectives/signature.ts';
import { WHOLE_BYTES } from '../engine/frame.ts';
import type { Progress } from '../engine/progress.ts';
import type { Group } from '../group.ts';
import { termsFor, type Reach } from '../reduction/terms.ts';
import { shareOf } from '../team.ts';
import { tuning } from '../tuning.ts';
import { copier } from '../values/copier.ts';
import { filled, fits, resultOf } from '../values/into.ts';
import {
  arrayCode,
  copyInto,
  ELEMENT_BYTES,
  holdsArray,
  newArray,
  NOTHING,
  NUMBER,
  tryPack,
  unpack,
  unpackCopy,
  type Parcel,
} from '../values/parcel.ts';
import { areOptions } from '../values/show.ts';
import type { Link } from './link.ts';
import { settleWith } from './messages.ts';
import { reduceInSlices } from './slices.ts';

type Outcome = Promise<unknown> | undefined;

export class Round {
  private readonly group: Group;
  private readonly progress: Progress;
  private readonly links: readonly Link[];
  private readonly rank: number;
  private readonly size: number;
  /** The other ranks, from the next one on. */
  private readonly others: readonly number[];

  constructor(group: Group) {
    const { rank, size } = group;
    this.group = group;
    this.progress = group.engine.progress;
    this.links = group.links as Link[];
    this.rank = rank;
    this.size = size;
    this.others = group.peers.slice(1).map((_, step) => (rank + step + 1) % size);
  }

  barrier(call: Collective): Outcome {
    if (!this.admits(call, undefined) || !this.begins(call, 0, NOTHING.array)) return undefined;
    const { links, others } = this;
    const hasLeader = isLed(this.group.everyone);
    if (hasLeader && this.rank > 0) {
      this.post(call, 0, NOTHING.type, NOTHING.array, 0, 0);
      if (!call.find(0)) return undefined;
      links[0].drop();
    } else {
      call.hasSent = !hasLeader;
      if (!hasLeader) this.postToOthers(call, NOTHING);
      if (!this.findsOthers(call)) return undefined;
      if (hasLeader) this.postToOthers(call, NOTHING);
      for (let index = 0; index < others.length; index++) links[others[index]].drop();
    }
    return this.progress.settle(undefined);
  }

  broadcast(call: Collective, data: unknown, options: Options | undefined): Outcome {
    if (!this.admitsRooted(call, options)) return undefined;
    const into = options?.into;
    if (call.root !== this.rank) return this.takeFromRoot(call, into);
    const own = this.beginWith(call, data);
    if (own === undefined) return undefined;
    this.postToOthers(call, own);
    if (!takes(into, own.type, own.array.length)) return undefined;
    return this.progress.settle(resultOf(own, into, true), into);
  }

  scatter(call: Collective, data: unknown, options: Options | undefined): Outcome {
    if (!this.admitsRooted(call, options)) return undefined;
    const into = options?.into;
    if (call.root !== this.rank) return this.takeFromRoot(call, into);
    const type = arrayCode(data);
    const array = data as TypedArray;
    if (type < 0 || !this.postsShares(call, type, array)) return undefined;
    const { start, count } = shareOf(array.length, this.size, this.rank);
    if (into === undefined) return this.progress.settle(copyOfRange(type, array, start, count));
    if (!fits(into, 0, type, count)) return undefined;
    moveRange(type, into, 0, array, start, count);
    return this.progress.settle(filled(into, count), into);
  }

  gather(call: Collective, data: unknown, options: Options | undefined): Outcome {
    const own = this.admitsRooted(call, options) ? this.beginWith(call, data) : undefined;
    if (own === undefined) return undefined;
    if (call.root === this.rank) return this.collect(call, own, 0, own.array.length, options?.into);
    this.post(call, call.root, own.type, own.array, 0, own.array.length);
    return this.progress.settle(undefined);
  }

  allgather(call: Collective, data: unknown, options: Options | undefined): Outcome {
    const own = this.admits(call, options) ? this.beginWith(call, data) : undefined;
    if (own === undefined) return undefined;
    this.postToOthers(call, own);
    return this.collect(call, own, 0, own.array.length, options?.into);
  }

  exchange(call: Collective, data: unknown, options: Options | undefined): Outcome {
    const type = arrayCode(data);
    const array = data as TypedArray;
    if (type < 0 || !this.admits(call, options) || !this.postsShares(call, type, array)) return undefined;
    const { start, count } = shareOf(array.length, this.size, this.rank);
    return this.collect(call, { type, array }, start, count, options?.into);
  }

  permute(call: Collective, data: unknown, perm: ArrayLike<number>, options: Options | undefined): Outcome {
    const source = sourceIn(perm, this.rank, this.size);
    if (source < 0 || source === this.rank || !this.admits(call, options)) return undefined;
    call.length = permutationCode(perm);
    const own = this.beginWith(call, data);
    if (own === undefined) return undefined;
    this.post(call, perm[this.rank], own.type, own.array, 0, own.array.length);
    return this.take(call, source, options?.into);
  }

  reduce(call: Collective, data: unknown, op: unknown, options: Options | undefined, reach: Reach): Outcome {
    if (!(reach === 'root' ? this.admitsRooted(call, options) : this.admits(call, options))) return undefined;
    const { rank: own, links, others } = this;
    const { everyone } = this.group;
    const terms = termsFor(data, op);
    if (terms === undefined || (reach === 'share' && terms.type === NUMBER)) return undefined;
    const { type, elementType } = terms;
    const array = type === NUMBER ? terms.hold(data as number) : (data as TypedArray);
    const { length } = array;
    const byteLength = length * ELEMENT_BYTES[type];
    if (!isOneRound(everyone, byteLength, reach))
      return reduceInSlices(call, terms, array, options?.into, reach);
    if (lacksKernels(byteLength)) return undefined;
    const ownTerms = termCount(everyone, reach, own, call.root);
    const isLeading = isLedReduction(everyone, reach) && own === 0;
    const isFollowing = isLedReduction(everyone, reach) && own > 0;
    const into = ownTerms === 0 && !isFollowing ? undefined : options?.into;
    const { start, count } = partFor(everyone, reach, own, length);
    if (!takes(into, type, count) || !this.canPost(byteLength)) return undefined;
    call.shape |= terms.shape;
    call.length = length;
    this.begin(call);
    call.hasSent = !isLeading;
    for (let index = 0; index < others.length; index++) {
      const rank = others[index];
      if (own >= termCount(everyone, reach, rank, call.root)) continue;
      const part = partFor(everyone, reach, rank, length);
      this.post(call, rank, elementType, array, part.start, part.count);
    }
    if (ownTerms === 0 && !isFollowing) return this.progress.settle(undefined);
    if (isFollowing && !call.find(0)) return undefined;

    if (own < ownTerms) terms.stage(own, array, start, count, into);
    for (let rank = 0; rank < ownTerms; rank++) {
      if (rank === own) continue;
      if (!call.find(rank)) return undefined;
      terms.set(rank, links[rank].elements, links[rank].start);
    }
    const output = into ?? (type === NUMBER ? array : newArray(type, count));
    if (isFollowing) links[0].takeInto(output, 0);
    else terms.fold(ownTerms, count, reach, output);
    if (isLeading) for (const rank of others) this.post(call, rank, elementType, output, 0, count);
    for (let rank = 0; rank < ownTerms; rank++) if (rank !== own) links[rank].drop();
    return this.progress.settle(into ? filled(into, count) : unpack({ type, array: output }), into);
  }

  private admits(call: Collective, options: Options | undefined): boolean {
    return (options === undefined || areOptions(options)) && !this.group.window?.mustFence(call);
  }

  private admitsRooted(call: Collective, options: Options | undefined): boolean {
    const root = options?.root === undefined ? 0 : options.root;
    if (!this.admits(call, options) || !this.group.isRank(root)) return false;
    call.root = root;
    return true;
  }

  /** The parcel of a call that has begun. */
  private beginWith(call: Collective, data: unknown): Parcel | undefined {
    const own = tryPack(data);
    if (own === undefined || this.begins(call, own.array.length * ELEMENT_BYTES[own.type], own.array))
      return own;
    if (!holdsArray(own.type)) call.encoded = own;
    return undefined;
  }

  private canPost(byteLength: number): boolean {
    const { others, links } = this;
    for (let index = 0; index < others.length; index++) {
      if (!links[others[index]].canPost(byteLength)) return false;
    }
    return true;
  }

  private begins(call: Collective, byteLength: number, array: TypedArray): boolean {
    const isDirect =
      byteLength >= tuning.directFrom &&
      (byteLength * this.others.length > tuning.ringsUpTo || isAllocated(array));
    if (isDirect || byteLength > WHOLE_BYTES || !this.canPost(byteLength)) return false;
    this.begin(call);
    return true;
  }

  private begin(call: Collective): void {
    this.progress.wake();
    call.beginExpress();
  }

  private post(call: Collective, rank: number, type: number, array: TypedArray, from: number, count: number) {
    this.links[rank].post(this.group.contexts[rank] + 1, call.sequence, call, type, array, from, count);
  }

  private postToOthers(call: Collective, { type, array }: Parcel): void {
    const { others } = this;
    const { length } = array;
    for (let index = 0; index < others.length; index++)
      this.post(call, others[index], type, array, 0, length);
  }

  private postsShares(call: Collective, type: number, array: TypedArray): boolean {
    const { others, size } = this;
    const { length } = array;
    if (!this.begins(call, Math.ceil(length / size) * ELEMENT_BYTES[type], array)) return false;
    for (let index = 0; index < others.length; index++) {
      const { start, count } = shareOf(length, size, others[index]);
      this.post(call, others[index], type, array, start, count);
    }
    return true;
  }

  private findsOthers(call: Collective): boolean {
    const { others } = this;
    for (let index = others.length - 1; index >= 0; index--) if (!call.find(others[index])) return false;
    return true;
  }

  private takeFromRoot(call: Collective, into: TypedArray | undefined): Outcome {
    this.begin(call);
    return this.take(call, call.root, into);
  }

  private take(call: Collective, source: number, into: TypedArray | undefined): Outcome {
    return call.find(source, into) ? settleWith(this.links[source], into, this.group) : undefined;
  }

  /** Ends with a part from every rank. This rank's is `count` elements of `own` from `from`. */
  private collect(call: Collective, own: Parcel, from: number, count: number, into?: TypedArray): Outcome {
    const { rank: ownRank, size, links } = this;
    const { type, array } = own;
    if (!this.findsOthers(call)) return undefined;
    if (into === undefined) {
      const values: unknown[] = [];
      const ownValue = count === array.length ? unpackCopy(own) : copyOfRange(type, array, from, count);
      for (let rank = 0; rank < size; rank++)
        values.push(rank === ownRank ? ownValue : links[rank].takeValue());
      return this.progress.settle(values);
    }
    let total = 0;
    let ownAt = 0;
    for (let rank = 0; rank < size; rank++) {
      if (rank === ownRank) ownAt = total;
      else if (links[rank].type !== type) return undefined;
      total += rank === ownRank ? count : links[rank].length;
    }
    if (!fits(into, 0, type, total)) return undefined;
    // Its own part goes first, since `into` may overlap it.
    moveRange(type, into, ownAt, array, from, count);
    for (let rank = 0, at = 0; rank < size; rank++) {
      if (rank !== ownRank) links[rank].takeInto(into, at);
      at += rank === ownRank ? count : links[rank].length;
    }
    return this.progress.settle(filled(into, total), into);
  }
}

function takes(into: TypedArray | undefined, type: number, length: number): boolean {
  return into === undefined || fits(into, 0, type, length);
}

function copyOfRange(type: number, source: TypedArray, from: number, count: number): unknown {
  const array = newArray(type, count);
  copier(type)(array, 0, source, from, count);
  return unpack({ type, array });
}

/** A copy between ranges that may overlap. One element has been read before it is written. */
function moveRange(
  type: number,
  to: TypedArray,
  at: number,
  source: TypedArray,
  from: number,
  count: number,
) {
  if (count <= 1) copier(type)(to, at, source, from, count);
  else copyInto(to, count === source.length ? source : source.subarray(from, from + count), at);
}
