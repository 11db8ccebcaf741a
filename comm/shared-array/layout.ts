import type { TypedArray } from '../../system/typed-array.ts';
import { copyInto } from '../values/parcel.ts';
import { shareOf, type Share } from '../team.ts';

/** Up to this length, a loop is quicker than making a view. */
const SHORT_RUN = 24;

/** Where the elements of a shared array live: in blocks dealt round the ranks, or in one share each. */
export class Layout {
  readonly length: number;
  readonly size: number;
  readonly block: number | undefined;

  constructor(length: number, size: number, block: number | undefined) {
    this.length = length;
    this.size = size;
    this.block = block;
  }

  isSame({ length, size, block }: Layout): boolean {
    return length === this.length && size === this.size && block === this.block;
  }

  /** Whether each rank holds one range, in rank order. */
  get isContiguous(): boolean {
    return this.block === undefined || this.size === 1 || this.block * this.size >= this.length;
  }

  owner(index: number): number {
    const { length, size, block } = this;
    if (block !== undefined) return Math.floor(index / block) % size;
    const least = Math.floor(length / size);
    const inLonger = (length % size) * (least + 1);
    return index < inLonger
      ? Math.floor(index / (least + 1))
      : (length % size) + Math.floor((index - inLonger) / least);
  }

  globalIndex(rank: number, localIndex: number): number {
    const { length, size, block } = this;
    if (block === undefined) return shareOf(length, size, rank).start + localIndex;
    return (Math.floor(localIndex / block) * size + rank) * block + (localIndex % block);
  }

  /** How many of a rank's elements come before `index`: that element's local index, if the rank owns it. */
  countBefore(rank: number, index: number): number {
    const { length, size, block } = this;
    if (block === undefined) {
      const { start, count } = shareOf(length, size, rank);
      return Math.min(count, Math.max(0, index - start));
    }
    const round = block * size;
    return Math.floor(index / round) * block + Math.min(block, Math.max(0, (index % round) - rank * block));
  }

  /** The part of a rank's elements that lies in a range. It is all of a piece there. */
  localRange(rank: number, start: number, count: number): Share {
    const first = this.countBefore(rank, start);
    return { start: first, count: this.countBefore(rank, start + count) - first };
  }

  /** Where a range lies, if it is all of a piece on one rank. */
  runOf(start: number, count: number): { rank: number; start: number } | undefined {
    if (count === 0) return undefined;
    const rank = this.owner(start);
    const first = this.countBefore(rank, start);
    return count <= this.runFrom(rank, first) ? { rank, start: first } : undefined;
  }

  /** The ranks that own a part of a range. */
  owners(start: number, count: number): number[] {
    const owners: number[] = [];
    for (let index = start; index < start + count && owners.length < this.size;) {
      const rank = this.owner(index);
      owners.push(rank);
      index += this.runFrom(rank, this.countBefore(rank, index));
    }
    return owners;
  }

  /** Copies between a rank's elements from `localStart` and their places in a range from `start`. */
  copy(
    way: 'to whole' | 'to piece',
    rank: number,
    localStart: number,
    piece: TypedArray,
    start: number,
    whole: TypedArray,
  ): void {
    const toWhole = way === 'to whole';
    const [from, to] = toWhole ? [piece, whole] : [whole, piece];
    let inWhole = this.globalIndex(rank, localStart) - start;
    let run = this.runFrom(rank, localStart);
    for (let inPiece = 0; inPiece < piece.length; run = this.block!) {
      run = Math.min(run, piece.length - inPiece);
      const source = toWhole ? inPiece : inWhole;
      const target = toWhole ? inWhole : inPiece;
      if (run > SHORT_RUN) copyInto(to, from.subarray(source, source + run), target);
      else for (let i = 0; i < run; i++) to[target + i] = from[source + i];
      inPiece += run;
      inWhole += run + this.block! * (this.size - 1);
    }
  }

  /** How many of a rank's elements from this one on are neighbours in the whole array too. */
  private runFrom(rank: number, localIndex: number): number {
    const { length, size, block } = this;
    return block === undefined
      ? shareOf(length, size, rank).count - localIndex
      : block - (localIndex % block);
  }
}
