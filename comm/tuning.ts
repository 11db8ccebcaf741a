// Where one algorithm or path gives way to another. Tests reach each one with small inputs through
// TSMPI_TUNING, a JSON object that all ranks must share.
export const KiB = 1024;
export const MiB = 1024 * KiB;

const defaults = {
  /** Bytes that a rank may have sent to one peer ahead of the matching receives. */
  budgetBytes: 16 * MiB,
  /** From this size, a collective's message is copied straight between same-host ranks. */
  directFrom: 24 * KiB,
  /** Reductions, and arrays outside the heap, go through the rings until all their copies come to this. */
  ringsUpTo: 64 * KiB,
  /** From this size, an idle sender copies a part of its message. */
  helpFrom: 32 * KiB,
  /** The most that is copied or reduced between two turns of the event loop. */
  roundBytes: 16 * MiB,
  /** From these sizes, each rank reduces one slice of all the arrays: in place on one host, or by messages. */
  directSlicesFrom: 16 * KiB,
  slicesFrom: 256 * KiB,
  /** How much of an array outside the heap a sliced reduction on one host takes in one step. */
  stageBytes: 256 * KiB,
  /** From this many nanoseconds for each KiB copied to the stage, it goes by messages for a while. */
  slowStageFrom: 220,
  /** From this size, a reduction uses SIMD kernels, which take a while to load. */
  simdFrom: 16 * KiB,
  /** From this size, a broadcast is spread over the ranks, not passed down a tree. */
  spreadFrom: 256 * KiB,
  /** Up to this many ranks, on one host or not, each sends straight to every rank that needs its part. */
  flatOnHostUpTo: 8,
  flatUpTo: 3,
  /** From this many ranks, a barrier or a small allreduce on one host goes through rank 0. */
  ledFrom: 4,
  /** Among more ranks, parts up to this size travel in bundles, in log N steps. */
  bundleUpTo: 1 * KiB,
  /** Whether same-host ranks may map each other's heaps, and copy with process_vm_readv. */
  mapHeaps: true,
  copyProcesses: true,
  /** If not 0, every so many ranks count as a host of their own, which mixes the lanes on one machine. */
  ranksPerHost: 0,
};

export const tuning: Readonly<typeof defaults> = {
  ...defaults,
  ...(JSON.parse(process.env.TSMPI_TUNING ?? '{}') as Partial<typeof defaults>),
};
