// What the host and a kernel share: the parameters of a launch, and the places where the kernel leaves its answers.
import { FIRST_ARGUMENT_INPUT, type Program } from '../language/ir.ts';

/** The most that every driver passes to a kernel. */
export const MOST_PARAMETER_BYTES = 4096;

/** Offsets among the parameters. */
export const Parameter = {
  /** The address of the scratch memory, on the device. */
  scratch: 0,
  /** The address of the mailbox, on the host. */
  mailbox: 8,
  /** The part's size along each axis, as u32. */
  counts: 16,
  /** The part's first position along each axis, and then the launch's inputs. */
  numbers: 32,
} as const;

/** The host writes each number in every type, which spares each thread a conversion. */
export const NUMBER = { bytes: 16, f64: 0, i32: 8, u32: 8, f32: 12 } as const;

export function originAt(axis: number): number {
  return Parameter.numbers + axis * NUMBER.bytes;
}

export function inputAt(input: number): number {
  return originAt(FIRST_ARGUMENT_INPUT + input);
}

/** The address of each global array follows the inputs. */
export function baseAt(inputs: number, slot: number): number {
  return inputAt(inputs) + 8 * slot;
}

export function slotsOf({ arrays }: Program): number {
  return Math.max(-1, ...arrays.map(({ slot }) => slot)) + 1;
}

/** Offsets in the mailbox. */
export const Mailbox = {
  /** Not 0 once a work-item is at fault. */
  fault: 0,
  /** Of a reduction, as f64. */
  result: 8,
  bytes: 16,
} as const;

/** The most numbers that describe a fault. */
export const MOST_EVIDENCE = 4;

/**
 * Offsets in the fault record, with which the scratch memory starts. The first site at fault claims it. Each later entry has 32 bits
 * of data below the complement of a thread's place in the part, so that an atomic maximum keeps the lowest thread's.
 */
export const FaultRecord = {
  site: 0,
  /** Two entries for each f64. */
  evidence: 8,
  /** For each sub-group of a group in deadlock, the site at which it waits. */
  waits: 8 + 16 * MOST_EVIDENCE,
  bytes: 1024,
} as const;

/** Offsets in the scratch memory. All before the partial results is zero when a launch starts. */
export const Scratch = {
  /** How many blocks of a reduction have left their result, which goes back to 0 with the last. */
  arrived: FaultRecord.bytes,
  /** Eight bytes for each block. */
  partials: FaultRecord.bytes + 128,
} as const;
