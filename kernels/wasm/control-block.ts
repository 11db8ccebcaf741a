// The memory through which JavaScript and the generated code talk. All kernels share it, one call at a time.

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
  /** i32: whether a call is to run scalar code alone; afterwards, whether it would have been quicker so. */
  rests: 56,
  /** i32: at a fault, a bit for each active lane. */
  activeLanes: 60,
  /** i32 ×4: at a fault, the distance from the origin along each axis, and the first lane's local id. */
  faultAt: 64,
  /** i64: the address of the records, which hold private arrays and what strips keep across barriers. */
  records: 80,
  /** At a fault, the lanes of the operand. */
  evidence: 128,
  /** For stores that nothing reads. */
  sink: 256,
  /** For moving values between lanes. */
  scratch: 384,
  /** A copy of the elements of a strip that reaches past the end of its array. */
  edge: 512,
  /** f64 */
  inputs: 1024,
  /** i64: the address of element 0 of each global array. */
  bases: 1024 + 8 * MOST_INPUTS,
  localMemory: 1024 + 8 * MOST_INPUTS + 8 * MOST_ARRAYS,
} as const;

export const MOST_LOCAL_BYTES = 4 << 20;
/** The control block and local memory, with room to align each array. */
export const OWN_BYTES = MOST_LOCAL_BYTES + (1 << 16);
