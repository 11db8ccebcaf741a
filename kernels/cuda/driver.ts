// The CUDA driver, through koffi.
import { loadKoffi } from '../../system/libc.ts';

/** An address on the device, which is far below 2⁵³. */
export type Address = number;
export type Handle = bigint;
type Out = Int32Array | BigUint64Array | Uint8Array;

const LIBRARY = 'libcuda.so.1';

export const Status = { success: 0, outOfMemory: 2, stubLibrary: 34, noDevice: 100, notReady: 600 } as const;

const PARAMETERS = {
  cuInit: 'uint32_t',
  cuGetErrorString: 'int, _Out_ const char **',
  cuDeviceGetCount: 'void *',
  cuDeviceGet: 'void *, int',
  cuDeviceGetName: 'void *, int, int',
  cuDeviceGetAttribute: 'void *, int, int',
  cuDevicePrimaryCtxRetain: 'void *, int',
  cuCtxSetCurrent: 'uint64_t',
  cuMemGetInfo_v2: 'void *, void *',
  cuMemAlloc_v2: 'void *, size_t',
  cuMemFree_v2: 'uint64_t',
  cuMemAllocHost_v2: '_Out_ void **, size_t',
  cuMemsetD8_v2: 'uint64_t, uint8_t, size_t',
  cuMemcpyHtoD_v2: 'uint64_t, void *, size_t',
  cuMemcpyDtoH_v2: 'void *, uint64_t, size_t',
  cuModuleLoadDataEx: 'void *, const char *, uint32_t, void *, void *',
  cuModuleUnload: 'uint64_t',
  cuModuleGetFunction: 'void *, uint64_t, const char *',
  cuFuncSetAttribute: 'uint64_t, int, int',
  cuLaunchKernel: `uint64_t, ${'uint32_t, '.repeat(7)}void *, void *, void *`,
  cuStreamQuery: 'void *',
};

type Name = keyof typeof PARAMETERS;

export class Driver {
  /** Each gives its status. */
  readonly raw: Record<Name, (...args: unknown[]) => number>;

  constructor() {
    const ffi = loadKoffi();
    if (ffi instanceof Error)
      throw new Error('koffi is not installed, and the cuda device calls the driver through it', {
        cause: ffi.cause,
      });
    let library;
    try {
      library = ffi.load(LIBRARY);
    } catch (cause) {
      throw new Error(`no NVIDIA driver: the cuda device needs ${LIBRARY}, which did not load`, { cause });
    }
    const bound = Object.entries(PARAMETERS).map(([name, list]) => [
      name,
      library.func(`int ${name}(${list})`),
    ]);
    this.raw = Object.fromEntries(bound) as Driver['raw'];
  }

  call(name: Name, ...args: unknown[]): void {
    this.check(name, this.raw[name](...args));
  }

  /** Calls a function whose first parameter receives its result. */
  into<T extends Out>(result: T, name: Name, ...args: unknown[]): T {
    this.call(name, result, ...args);
    return result;
  }

  integer(name: Name, ...args: unknown[]): number {
    return this.into(new Int32Array(1), name, ...args)[0];
  }

  handle(name: Name, ...args: unknown[]): Handle {
    return this.into(new BigUint64Array(1), name, ...args)[0];
  }

  check(name: Name, status: number): void {
    if (status === Status.success) return;
    const text = [null];
    this.raw.cuGetErrorString(status, text);
    const problem = `${name} failed: ${text[0] ?? 'unknown error'} (CUDA error ${status})`;
    throw status === Status.outOfMemory
      ? new RangeError(`too little device memory: ${problem}`)
      : new Error(problem);
  }
}
