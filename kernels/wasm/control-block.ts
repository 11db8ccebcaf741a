// The memory through which JavaScript and the generated code talk. All kernels share it, one call at a time.
import { release, reserve } from '../../system/alloc.ts';
import { heap } from '../../system/heap.ts';

export const MOST_INPUTS = 256;
export const MOST_ARRAYS = 256;

/** Byte offsets in the control block. */
export const Field = {
  /** f64 ×3: the first work-item or work-group of this call. */
  origin: 0,
  /** f64 ×2: the reduction so far, and what rounding has taken from it. */
  total: 24,
  /** i32 ×3: how many there are along each axis. */
  counts: 40,
  /** i32: the length of the runs of work-items whose results are combined first. */
  grain: 52,
  /** i32: where local memory, private arrays and suspended sub-groups are kept. */
  workspace: 56,
  /** i32: at a fault, a bit for each active lane. */
  activeLanes: 60,
  /** i32 ×4: at a fault, the distance from the origin along each axis, and the first lane's local id. */
  faultAt: 64,
  /** At a fault, the lanes of the operand. */
  evidence: 128,
  /** Where inactive lanes store. */
  sink: 256,
  /** For moving values between lanes. */
  scratch: 384,
  /** f64 */
  inputs: 1024,
  /** i32: the address of element 0 of each global array. */
  bases: 1024 + 8 * MOST_INPUTS,
} as const;

const BYTES = Field.bases + 4 * MOST_ARRAYS;

export interface ControlBlock {
  readonly address: number;
  readonly ints: Int32Array;
  readonly floats: Float64Array;
}

let block: ControlBlock | undefined;

export function controlBlock(): ControlBlock {
  if (block) return block;
  const address = reserve(BYTES);
  const { buffer } = heap();
  const [ints, floats] = [
    new Int32Array(buffer, address, BYTES / 4),
    new Float64Array(buffer, address, BYTES / 8),
  ];
  return (block = { address, ints, floats });
}

/** A range of the heap that is reused, and that grows when it must. Its contents last until the next `take`. */
export class Arena {
  private address = 0;
  private byteLength = 0;

  take(byteLength: number): number {
    if (byteLength > this.byteLength) {
      const address = reserve(byteLength);
      if (this.byteLength > 0) release(this.address, this.byteLength);
      this.address = address;
      this.byteLength = byteLength;
    }
    return this.address;
  }
}
