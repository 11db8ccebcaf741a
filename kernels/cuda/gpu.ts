// The GPU that this process uses: its context, its memory and its modules.
import { koffi } from '../../system/libc.ts';
import { Driver, Status, type Address, type Handle } from './driver.ts';
import { Mailbox, MOST_PARAMETER_BYTES, Parameter, Scratch } from './layout.ts';

const Attribute = { multiprocessors: 16, major: 75, minor: 76, sharedBytes: 97 };
const MAX_DYNAMIC_SHARED_BYTES = 8;
const JIT_ERROR_LOG = Int32Array.of(5, 6);
const LOG_BYTES = 4096;
/** From this generation on, the threads of a warp can wait for each other. */
const LEAST_MAJOR = 7;
/** However many blocks a multiprocessor can hold at once, this makes whole rounds of them. */
const BLOCKS_PER_MULTIPROCESSOR = 24;

/** Page-locked memory of the host, which the device reaches at the same address. */
interface Pinned {
  readonly address: bigint;
  readonly buffer: ArrayBuffer;
}

export class Gpu {
  readonly driver = new Driver();
  readonly name: string;
  readonly multiprocessors: number;
  /** The most that a block can have. */
  readonly sharedBytes: number;
  /** The most blocks of a kernel whose threads each run many work-items. */
  readonly mostBlocks: number;
  /** A launch's parameters in each type, and the list of their addresses that the driver takes. */
  readonly parameters: { u32: Uint32Array; f32: Float32Array; f64: Float64Array; list: BigUint64Array };
  readonly mailbox: Pinned;
  readonly scratch: Address;
  private readonly log: Pinned;
  private readonly modules = new FinalizationRegistry<Handle>((module) =>
    this.driver.raw.cuModuleUnload(module),
  );

  /** The ranks of a host take its GPUs in turn. */
  constructor(localRank: number) {
    const { driver } = this;
    const status = driver.raw.cuInit(0);
    if (status === Status.stubLibrary)
      throw new Error('no NVIDIA driver: only the CUDA toolkit’s stub of it was found');
    if (status !== Status.noDevice) driver.check('cuInit', status);
    const count = status === Status.noDevice ? 0 : driver.integer('cuDeviceGetCount');
    if (count === 0) {
      const visible = process.env.CUDA_VISIBLE_DEVICES;
      const hint = visible === undefined ? '' : ` with CUDA_VISIBLE_DEVICES=${JSON.stringify(visible)}`;
      throw new Error(`no CUDA device: the NVIDIA driver finds no GPU${hint}`);
    }
    const device = driver.integer('cuDeviceGet', localRank % count);
    const attribute = (which: number): number => driver.integer('cuDeviceGetAttribute', which, device);
    const name = driver.into(Buffer.alloc(256), 'cuDeviceGetName', 256, device);
    this.name = `${name.toString().split('\0')[0]} (GPU ${localRank % count})`;
    if (attribute(Attribute.major) < LEAST_MAJOR) {
      const capability = `${attribute(Attribute.major)}.${attribute(Attribute.minor)}`;
      throw new Error(
        `${this.name} has compute capability ${capability}, and kernels need ${LEAST_MAJOR}.0 or later`,
      );
    }
    this.multiprocessors = attribute(Attribute.multiprocessors);
    this.sharedBytes = attribute(Attribute.sharedBytes);
    this.mostBlocks = BLOCKS_PER_MULTIPROCESSOR * this.multiprocessors;
    driver.call('cuCtxSetCurrent', driver.handle('cuDevicePrimaryCtxRetain', device));
    this.log = this.pin(LOG_BYTES);
    this.mailbox = this.pin(Mailbox.bytes);
    this.scratch = this.allocate(Scratch.partials + 8 * this.mostBlocks);
    this.zero(this.scratch, Scratch.partials);
    const { address, buffer } = this.pin(MOST_PARAMETER_BYTES);
    const [u32, f32, f64] = [new Uint32Array(buffer), new Float32Array(buffer), new Float64Array(buffer)];
    this.parameters = { u32, f32, f64, list: BigUint64Array.of(address) };
    new DataView(buffer).setBigUint64(Parameter.scratch, BigInt(this.scratch), true);
    new DataView(buffer).setBigUint64(Parameter.mailbox, this.mailbox.address, true);
  }

  private pin(bytes: number): Pinned {
    const pointer = [0n];
    this.driver.call('cuMemAllocHost_v2', pointer, bytes);
    const buffer = koffi().view(pointer[0], bytes);
    new Uint8Array(buffer).fill(0);
    return { address: pointer[0], buffer };
  }

  /** Has room for the whole word of its last element. */
  allocate(bytes: number): Address {
    const { driver } = this;
    const [address, free, total] = [0, 1, 2].map(() => new BigUint64Array(1));
    const status = driver.raw.cuMemAlloc_v2(address, Math.ceil((bytes || 1) / 8) * 8);
    if (status === Status.outOfMemory) {
      driver.call('cuMemGetInfo_v2', free, total);
      const [asked, left, all] = [bytes, free[0], total[0]].map((size) => Math.ceil(Number(size) / 2 ** 20));
      throw new RangeError(
        `too little device memory: ${asked} MiB is needed, and ${this.name} has ${left} of ${all} MiB free. buffer.free() gives memory back`,
      );
    }
    driver.check('cuMemAlloc_v2', status);
    return Number(address[0]);
  }

  free(address: Address): void {
    this.driver.call('cuMemFree_v2', address);
  }

  zero(address: Address, bytes: number): void {
    if (bytes > 0) this.driver.call('cuMemsetD8_v2', address, 0, bytes);
  }

  copyIn(address: Address, from: ArrayBufferView): void {
    if (from.byteLength > 0) this.driver.call('cuMemcpyHtoD_v2', address, from, from.byteLength);
  }

  copyOut(into: ArrayBufferView, address: Address): void {
    if (into.byteLength > 0) this.driver.call('cuMemcpyDtoH_v2', into, address, into.byteLength);
  }

  /** Compiles a module, which stays until `owner` is collected, and gives one of its functions. */
  load(ptx: string, entry: string, sharedBytes: number, owner: object): Handle {
    const { driver, log } = this;
    const module = new BigUint64Array(1);
    const options = BigUint64Array.of(log.address, BigInt(LOG_BYTES));
    try {
      driver.call('cuModuleLoadDataEx', module, ptx, JIT_ERROR_LOG.length, JIT_ERROR_LOG, options);
    } catch (error) {
      (error as Error).message += `\n${Buffer.from(log.buffer).toString().split('\0')[0]}`;
      throw error;
    }
    this.modules.register(owner, module[0]);
    const handle = driver.handle('cuModuleGetFunction', module[0], entry);
    driver.call('cuFuncSetAttribute', handle, MAX_DYNAMIC_SHARED_BYTES, sharedBytes);
    return handle;
  }

  /** Whether all that has been launched is complete. */
  isIdle(): boolean {
    const status = this.driver.raw.cuStreamQuery(null);
    if (status !== Status.notReady) this.driver.check('cuStreamQuery', status);
    return status === Status.success;
  }
}
