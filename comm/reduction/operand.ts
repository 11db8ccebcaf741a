// A rank's contribution to a reduction, which grows as it takes in those of other ranks.
import type { TypedArray } from '../../system/typed-array.ts';
import type { Steps } from '../engine/request.ts';
import { tuning } from '../tuning.ts';
import { apartFromOrSame, filled, fits, placeInto } from '../values/into.ts';
import {
  arrayCode,
  copyInto,
  ELEMENT_BYTES,
  elementCode,
  newArray,
  NUMBER,
  pack,
  unpack,
  unpackCopy,
  type Parcel,
} from '../values/parcel.ts';
import { Fold } from './fold.ts';
import {
  elementLoop,
  FUNCTION,
  isLogical,
  operatorCode,
  OPERATORS,
  valueOperator,
  type Combine,
  type ElementLoop,
  type NamedOperator,
} from './operators.ts';
import { borrow, giveBack } from './scratch.ts';
import { openWorkbench, type Workbench } from './workbench.ts';

/** The types that a signature can name, beside the parcel codes of typed arrays and NUMBER. */
export const SCALAR_TYPES = { bigint: 32, boolean: 33, object: 34 };

export interface Operand {
  /** The operator's code, and the type and length that all ranks must share. */
  readonly code: number;
  readonly type: number;
  readonly length: number;
  /** Whether it is an ArrayOperand that should `prepare` before it absorbs. */
  readonly wantsKernels: boolean;
  /** Says that the caller will not get the reduction itself, so scratch memory will do for it. */
  keepPrivate(): void;
  /** Makes a logical operator's elements 0 or 1, for a result that no other rank's data goes into. */
  normalise(): void;
  /** The array that takes the reduction, if its length is known. */
  output(): TypedArray | undefined;
  /** The reduction so far. Its array is overwritten by the next `absorb` or `replace`. */
  parcel(): Parcel;
  /** An array to receive another rank's parcel into, if its length is known. */
  inbox(): TypedArray | undefined;
  /** Takes in the reduction of the ranks just before those so far, or just after. */
  absorb(other: Parcel, isBefore: boolean): void;
  replace(other: Parcel): void;
  /** Ends it with the result for the caller. */
  result(): unknown;
  /** Ends it on a rank that gets no result. */
  discard(): undefined;
}

/** Checks the arguments of a reduction. The result goes to `into` if that is given. */
export function operandOf(data: unknown, op: unknown, into: TypedArray | undefined): Operand {
  const code = operatorCode(op);
  const type = code === FUNCTION ? -1 : arrayCode(data);
  return type < 0
    ? new ValueOperand(code, data, op, into)
    : new ArrayOperand(code, type, data as TypedArray, into);
}

class ValueOperand implements Operand {
  readonly code: number;
  readonly type: number;
  readonly length = 0;
  readonly wantsKernels = false;
  private readonly combine: Combine;
  private readonly into: TypedArray | undefined;
  private value: unknown;

  constructor(code: number, data: unknown, op: unknown, into: TypedArray | undefined) {
    this.code = code;
    this.into = into;
    // The result must not alias the caller's value, and an operator may change its arguments.
    this.value = typeof data === 'number' ? data : unpackCopy(pack(data));
    if (code === FUNCTION) {
      this.combine = op as Combine;
      this.type = 0;
      return;
    }
    this.combine = valueOperator(op as NamedOperator, data);
    this.type = typeof data === 'number' ? NUMBER : SCALAR_TYPES[typeof data as keyof typeof SCALAR_TYPES];
  }

  keepPrivate(): void {}

  normalise(): void {
    if (isLogical(OPERATORS[this.code])) this.value = this.combine(this.value, this.value);
  }

  output(): undefined {
    return undefined;
  }

  parcel(): Parcel {
    return pack(this.value);
  }

  inbox(): undefined {
    return undefined;
  }

  absorb(other: Parcel, isBefore: boolean): void {
    const { combine } = this;
    this.value = isBefore ? combine(unpack(other), this.value) : combine(this.value, unpack(other));
    if (this.value instanceof Promise) throw new TypeError('`op` returned a promise: it must not be async');
  }

  replace(other: Parcel): void {
    this.value = unpackCopy(other);
  }

  result(): unknown {
    return this.into === undefined ? this.value : placeInto(this.into, this.parcel());
  }

  discard(): undefined {
    return undefined;
  }
}

export class ArrayOperand implements Operand, Parcel {
  readonly code: number;
  readonly type: number;
  readonly length: number;
  /** The caller's data at first, which is never written unless it is also `into`. */
  array: TypedArray;
  private readonly dataType: number;
  private readonly into: TypedArray | undefined;
  private readonly loop: ElementLoop;
  bench: Workbench | undefined = undefined;
  private out: TypedArray | undefined = undefined;
  private scratch: TypedArray | undefined = undefined;
  private readonly isPlaced: boolean;
  private isPrivate = false;

  constructor(code: number, dataType: number, data: TypedArray, into: TypedArray | undefined) {
    this.code = code;
    this.dataType = dataType;
    this.type = elementCode(dataType);
    this.length = data.length;
    this.loop = elementLoop(code, this.type);
    this.into = into;
    this.isPlaced = into !== undefined && fits(into, 0, dataType, this.length);
    this.array = data;
    if (this.isPlaced) this.array = apartFromOrSame(into, this).array;
  }

  get byteLength(): number {
    return this.length * ELEMENT_BYTES[this.type];
  }

  get wantsKernels(): boolean {
    return this.bench === undefined && this.byteLength >= tuning.simdFrom;
  }

  *prepare(): Steps<Workbench> {
    return (this.bench ??= yield* openWorkbench());
  }

  keepPrivate(): void {
    this.isPrivate = true;
  }

  output(): TypedArray {
    const { type, length } = this;
    if (this.isPrivate) return (this.out ??= borrow(type, length));
    return (this.out ??= this.isPlaced ? filled(this.into!, length) : newArray(type, length));
  }

  normalise(): void {
    if (isLogical(OPERATORS[this.code])) this.absorb(this, false);
  }

  parcel(): Parcel {
    return this;
  }

  inbox(): TypedArray {
    return (this.scratch ??= borrow(this.type, this.length));
  }

  absorb(other: Parcel, isBefore: boolean): void {
    const { bench, type } = this;
    const a = isBefore ? other.array : this.array;
    const b = isBefore ? this.array : other.array;
    const out = (this.array = this.output());
    if (bench === undefined) return this.loop(out, 0, a, 0, b, 0, this.length);
    const inputs = [bench.own(a), bench.own(b)];
    new Fold(bench, this.code, type, inputs, [bench.own(out)]).run('all', this.byteLength);
  }

  replace({ array }: Parcel): void {
    this.array = this.output();
    if (array !== this.array) copyInto(this.array, array, 0);
  }

  result(): unknown {
    this.replace(this);
    this.discard();
    const parcel = { type: this.dataType, array: this.array };
    return this.into === undefined
      ? unpack(parcel)
      : this.isPlaced
        ? this.array
        : placeInto(this.into, parcel);
  }

  discard(): undefined {
    if (this.scratch !== undefined) giveBack(this.type, this.scratch);
    if (this.isPrivate && this.out !== undefined) giveBack(this.type, this.out);
  }
}
