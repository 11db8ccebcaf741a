// Reduces a few small arrays, wherever they lie, grouped just as the algorithms with several steps group them.
import type { TypedArray } from '../../system/typed-array.ts';
import { operandShape } from '../collectives/signature.ts';
import { WHOLE_BYTES } from '../engine/frame.ts';
import { middleOf } from '../team.ts';
import { copier, type Copier } from '../values/copier.ts';
import { mayOverlap } from '../values/into.ts';
import { arrayCode, ELEMENT_BYTES, elementCode, FLOAT64, NUMBER, STORAGE } from '../values/parcel.ts';
import {
  elementLoop,
  hasElementLoop,
  isLogical,
  namedCode,
  OPERATORS,
  type ElementLoop,
} from './operators.ts';
import { startOpening, workbenchIfOpen } from './workbench.ts';

/** A rank's result: of all the terms, of those up to its own or before it, or its share of all. */
export type Reach = 'all' | 'root' | 'inclusive' | 'exclusive' | 'share';

export function isPrefix(reach: Reach): boolean {
  return reach === 'inclusive' || reach === 'exclusive';
}

/** The most bytes that all the terms of one reduction may have. */
export const TERMS_BYTES = 2 * WHOLE_BYTES;
/** From this size a kernel, if one is at hand, repays finding the arrays' addresses. */
const KERNEL_FROM = 4096;
/** A plain loop takes as long for this many elements as the kernels take to load. */
let elementsUntilKernels = 2e7;

const scratchBuffer = new ArrayBuffer(TERMS_BYTES);
const made: (Terms | undefined)[][] = OPERATORS.map(() => STORAGE.map(() => undefined));

/** For a number or a typed array with a named operator that suits it. All share one scratch memory. */
export function termsFor(data: unknown, op: unknown): Terms | undefined {
  const code = namedCode(op);
  const type = typeof data === 'number' ? NUMBER : arrayCode(data);
  if (code < 0 || type < 0) return undefined;
  const terms = made[code][type];
  if (terms !== undefined) return terms;
  const elementType = type === NUMBER ? FLOAT64 : elementCode(type);
  if (!hasElementLoop(code, elementType)) return undefined;
  return (made[code][type] = new Terms(code, type, elementType));
}

export class Terms {
  readonly code: number;
  /** The data's parcel code, and that of the arrays which hold it. */
  readonly type: number;
  readonly elementType: number;
  /** The operator and type, as a signature has them. */
  readonly shape: number;
  private readonly plainLoop: ElementLoop;
  private kernel: ElementLoop | undefined = undefined;
  private loop: ElementLoop;
  private readonly copy: Copier;
  private readonly scratch: TypedArray;
  private readonly number = new Float64Array(1);
  private readonly arrays: TypedArray[] = [];
  private readonly starts: number[] = [];
  private length = 0;
  private isPrefix = false;

  constructor(code: number, type: number, elementType: number) {
    this.code = code;
    this.type = type;
    this.elementType = elementType;
    this.shape = operandShape(code, elementCode(type));
    this.loop = this.plainLoop = elementLoop(code, elementType);
    this.copy = copier(elementType);
    this.scratch = new STORAGE[elementType](scratchBuffer);
  }

  /** An array that holds a number until the next call. */
  hold(value: number): Float64Array {
    this.number[0] = value;
    return this.number;
  }

  set(place: number, array: TypedArray, start: number): void {
    this.arrays[place] = array;
    this.starts[place] = start;
  }

  /** Sets the caller's term, as a copy if `into` could overlap it. */
  stage(place: number, array: TypedArray, start: number, length: number, into?: TypedArray): void {
    const isApart = length * ELEMENT_BYTES[this.type] >= KERNEL_FROM && !(into && mayOverlap(array, into));
    if (isApart) return this.set(place, array, start);
    this.copy(this.scratch, place * length, array, start, length);
    this.set(place, this.scratch, place * length);
  }

  /** Reduces `length` elements of the first `count` terms. */
  fold(count: number, length: number, reach: Reach, output: TypedArray): void {
    const { arrays, starts } = this;
    this.length = length;
    const isLong = length * ELEMENT_BYTES[this.type] >= KERNEL_FROM;
    if (isLong) this.kernel ??= workbenchIfOpen()?.elementLoop(this.code, this.elementType);
    if (isLong && !this.kernel && (elementsUntilKernels -= count * length) < 0) void startOpening();
    this.loop = (isLong ? this.kernel : undefined) ?? this.plainLoop;
    this.isPrefix = isPrefix(reach);
    if (count > 1) this.combine(0, count, output, 0);
    else if (!isLogical(OPERATORS[this.code])) this.copy(output, 0, arrays[0], starts[0], length);
    else this.loop(output, 0, arrays[0], starts[0], arrays[0], starts[0], length);
    // A short term of the caller's is staged, so only a long one could be kept alive here.
    if (isLong) arrays.fill(this.scratch);
  }

  private combine(start: number, end: number, output: TypedArray, at: number): void {
    const { arrays, starts } = this;
    // A scan doubles its reach backwards, so its second part is a whole power of two.
    const middle = this.isPrefix ? end - (1 << (31 - Math.clz32(end - start - 1))) : middleOf(start, end);
    if (middle - start > 1) this.collapse(start, middle);
    if (end - middle > 1) this.collapse(middle, end);
    this.loop(output, at, arrays[start], starts[start], arrays[middle], starts[middle], this.length);
  }

  /** Puts the reduction of some terms in the place of the first. */
  private collapse(start: number, end: number): void {
    this.combine(start, end, this.scratch, start * this.length);
    this.set(start, this.scratch, start * this.length);
  }
}
