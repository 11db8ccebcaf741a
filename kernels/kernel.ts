// What users write kernels with. Nothing here loads the compiler.
import type { ArrayType, NumberArray } from '../system/typed-array.ts';
import { elementNamed, type Element } from './elements.ts';

export const REDUCE_OPS = ['sum', 'product', 'min', 'max', 'and', 'or', 'xor', 'all', 'any'] as const;
export type ReduceOp = (typeof REDUCE_OPS)[number];
export type LogicalOp = 'all' | 'any';
export type Precision = 'f32' | 'f64';
export type Role = 'producer' | 'consumer' | 'both';

export const SUB_GROUP_SIZE = 16;

/** Sixteen work-items in step. */
export interface SubGroup {
  /** Counts within the work-group. */
  readonly id: number;
  readonly lane: number;
  readonly size: number;
  broadcast(value: number, lane: number): number;
  broadcast(value: boolean, lane: number): boolean;
  shuffle(value: number, lane: number): number;
  shuffle(value: boolean, lane: number): boolean;
  reduce(value: number | boolean, op: LogicalOp): boolean;
  reduce(value: number | boolean, op: ReduceOp): number;
  /** Inclusive. */
  scan(value: number | boolean, op: LogicalOp): boolean;
  scan(value: number | boolean, op: ReduceOp): number;
}

/** One work-item of a launch. */
export interface Item {
  readonly globalId: number;
  readonly localId: number;
  readonly groupId: number;
  readonly globalSize: number;
  readonly localSize: number;
  readonly groupCount: number;
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly localX: number;
  readonly localY: number;
  readonly localZ: number;
  readonly groupX: number;
  readonly groupY: number;
  readonly groupZ: number;
  readonly subGroup: SubGroup;
  barrier(): void;
  /** Arrives at a named barrier without blocking. Counts are in sub-groups. */
  signal(id: number, role: Role, producers: number, consumers: number): void;
  wait(id: number): void;
}

export type AnyFunction = (...args: never[]) => unknown;

export interface HelperOptions {
  /** The outer constants and functions that the function names, as in `() => [distance, TILE]`. */
  uses?: () => readonly unknown[];
}

export interface KernelOptions extends HelperOptions {
  precision?: Precision;
}

/** A function marked for compilation. */
export class Kernel<Args extends unknown[] = never, Result = unknown> {
  readonly fn: (item: Item, ...args: Args) => Result;
  readonly uses: HelperOptions['uses'];
  readonly precision: Precision;

  constructor(fn: (item: Item, ...args: Args) => Result, { uses, precision = 'f64' }: KernelOptions) {
    checkDefinition('kernel', fn, uses);
    if (precision !== 'f32' && precision !== 'f64') {
      throw new TypeError(`kernel: precision must be 'f32' or 'f64', not ${String(precision)}`);
    }
    this.fn = fn;
    this.uses = uses;
    this.precision = precision;
  }
}

/** Marks a function `(item, ...args)` for compilation, which happens at its first launch. */
export function kernel<Args extends unknown[], Result>(
  fn: (item: Item, ...args: Args) => Result,
  options: KernelOptions = {},
): Kernel<Args, Result> {
  return new Kernel(fn, options);
}

export const helperUses = new WeakMap<AnyFunction, HelperOptions['uses']>();

/** Declares the outer names of a function that kernels call, and returns the function. */
export function helper<F extends AnyFunction>(fn: F, { uses }: HelperOptions = {}): F {
  checkDefinition('helper', fn, uses);
  helperUses.set(fn, uses);
  return fn;
}

function checkDefinition(call: string, fn: unknown, uses: unknown): void {
  if (typeof fn !== 'function') throw new TypeError(`${call}: the first argument must be a function`);
  if (uses !== undefined && typeof uses !== 'function') {
    throw new TypeError(`${call}: uses must be a function that lists names, as in uses: () => [TILE]`);
  }
}

/** An argument that stands for an array which each work-group has to itself. */
export class LocalArray<T extends NumberArray = NumberArray> {
  declare readonly arrayType?: T;
  readonly element: Element;
  readonly length: number;

  constructor(element: Element, length: number) {
    this.element = element;
    this.length = length;
  }
}

/** Work-group memory of `length` elements, zero at the start of each group. */
export function local<T extends NumberArray>(Type: ArrayType<T>, length: number): LocalArray<T> {
  const element = typeof Type === 'function' ? elementNamed(Type.name) : undefined;
  if (!element) throw new TypeError('local: the first argument must be a class such as Float32Array');
  if (!Number.isSafeInteger(length) || length < 0) {
    throw new RangeError(`local: length must be a whole number, not ${String(length)}`);
  }
  return new LocalArray(element, length);
}

/** What each operator gives for no terms at all. */
export const IDENTITIES: Readonly<Record<ReduceOp, number>> = {
  sum: 0,
  product: 1,
  min: Infinity,
  max: -Infinity,
  and: -1,
  or: 0,
  xor: 0,
  all: 1,
  any: 0,
};
