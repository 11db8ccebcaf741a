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
  /** Local memory, then private arrays and what sub-groups keep across barriers. */
  workspace: 1024 + 8 * MOST_INPUTS + 8 * MOST_ARRAYS,
} as const;

/** The control block with its workspace, of which only the pages that are used take memory. */
export const OWN_BYTES = 288 << 20;
