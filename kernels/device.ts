// What the queue asks of a back end.
import type { NumberArray } from '../system/typed-array.ts';
import type { Element } from './elements.ts';
import type { Compiled } from './language/compile.ts';
import type { Triple } from './language/ir.ts';

export const DEVICES = ['wasm', 'cuda'] as const;
export type DeviceKind = (typeof DEVICES)[number];

export interface Device {
  readonly name: string;
  /** The most bytes of local memory that a work-group may have. */
  readonly localMemory: number;
  /** Zero-filled memory, which is given back by `free` or once it is collected. */
  allocate(element: Element, length: number): DeviceMemory;
  load(compiled: Compiled): Executable;
}

/** The queue checks arguments, and calls these only between launches. */
export interface DeviceMemory {
  /** Copies elements from `start` on, to fill `into`. */
  read(into: NumberArray, start: number): void;
  write(from: NumberArray, start: number): void;
  free(): void;
}

export interface Executable {
  /**
   * Runs every work-item, and gives the reduction of their results if the program has one. A fault is one of the
   * errors in faults.ts. A launch that takes more than a few milliseconds gives a promise, and lets the event loop turn.
   */
  run(launch: Launch): number | Promise<number>;
  /** The generated code, after comments on how it was chosen. */
  explain(): string;
}

export interface Launch {
  /** How many work-groups there are along each axis, or work-items if the program has no groups. None is 0. */
  readonly extent: Triple;
  /** The program's inputs: see `FIRST_ARGUMENT_INPUT`. */
  readonly inputs: number[];
  /** By slot. The program's `aliased` is set if one that is written overlaps another. */
  readonly arrays: (NumberArray | DeviceMemory)[];
}
