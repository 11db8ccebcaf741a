// Launches kernels on a device, in order.
import { inspect } from 'node:util';
import type { ArrayType, NumberArray } from '../../system/typed-array.ts';
import { DEVICES, type Device, type DeviceKind } from '../device.ts';
import { elementNamed, elementOf } from '../elements.ts';
import { IDENTITIES, Kernel, REDUCE_OPS, type LocalArray, type LogicalOp, type ReduceOp } from '../kernel.ts';
import { DeviceBuffer } from './buffer.ts';
import { Order } from './order.ts';
import { geometryOf, type Geometry, type LaunchRange } from './range.ts';
import type { Compiler } from './variants.ts';

/** What a launch may give for each parameter of a kernel. */
export type LaunchArguments<Parameters extends unknown[]> = {
  [At in keyof Parameters]: LaunchArgument<Parameters[At]>;
};
type LaunchArgument<T> = [T] extends [NumberArray] ? T | DeviceBuffer<T> | LocalArray<T> : T;

export interface QueueOptions {
  /** By default, the one that `tsmpirun --device` names, or else `'wasm'`. */
  device?: DeviceKind;
}

const BACK_ENDS: Record<DeviceKind, () => Promise<{ openDevice(): Device | Promise<Device> }>> = {
  wasm: () => import('../wasm/device.ts'),
  cuda: () => import('../cuda/device.ts'),
};

const opened = new Map<DeviceKind, Promise<{ device: Device; compiler: Compiler }>>();

async function open(kind: DeviceKind): Promise<{ device: Device; compiler: Compiler }> {
  const [backEnd, { Compiler }] = await Promise.all([BACK_ENDS[kind](), import('./variants.ts')]);
  const device = await backEnd.openDevice();
  return { device, compiler: new Compiler(device) };
}

export async function createQueue(options: QueueOptions = {}): Promise<Queue> {
  const kind = options.device ?? ((process.env.TSMPI_DEVICE || 'wasm') as DeviceKind);
  if (!DEVICES.includes(kind))
    throw new TypeError(`createQueue: device must be 'wasm' or 'cuda', not ${inspect(kind)}`);
  if (!opened.has(kind)) opened.set(kind, open(kind));
  const { device, compiler } = await opened.get(kind)!;
  return new Queue(kind, device, compiler);
}

export class Queue {
  readonly device: { readonly kind: DeviceKind; readonly name: string };
  readonly #device: Device;
  readonly #compiler: Compiler;
  readonly #order = new Order();

  constructor(kind: DeviceKind, device: Device, compiler: Compiler) {
    this.device = { kind, name: device.name };
    this.#device = device;
    this.#compiler = compiler;
  }

  /** Runs the kernel once for each work-item. */
  parallelFor<Args extends unknown[]>(
    range: LaunchRange,
    kernel: Kernel<Args>,
    ...args: NoInfer<LaunchArguments<Args>>
  ): Promise<void> {
    return this.#launch(range, undefined, kernel, args, ignore);
  }

  /** Runs the kernel once for each work-item, and reduces what it returns. */
  reduce<Args extends unknown[], Op extends ReduceOp>(
    range: LaunchRange,
    op: Op,
    kernel: Kernel<Args, number | boolean>,
    ...args: NoInfer<LaunchArguments<Args>>
  ): Promise<Op extends LogicalOp ? boolean : number>;
  reduce(range: LaunchRange, op: ReduceOp, kernel: unknown, ...args: unknown[]): Promise<number | boolean> {
    if (!REDUCE_OPS.includes(op)) {
      return Promise.reject(
        new TypeError(`reduce: op must be one of '${REDUCE_OPS.join("', '")}', not ${inspect(op)}`),
      );
    }
    // A sum that starts from 0 is never −0.
    return this.#launch<number | boolean>(
      range,
      op,
      kernel,
      args,
      op === 'all' || op === 'any' ? Boolean : op === 'sum' ? plusZero : Number,
    );
  }

  /** A copy of the array that stays on the device, or `length` zeros there. */
  buffer<T extends NumberArray>(array: T): DeviceBuffer<T>;
  buffer<T extends NumberArray>(Type: ArrayType<T>, length: number): DeviceBuffer<T>;
  buffer(from: NumberArray | ArrayType<NumberArray>, count?: number): DeviceBuffer {
    const isClass = typeof from === 'function';
    const element = isClass ? elementNamed(from.name) : elementOf(from);
    if (!element)
      throw new TypeError('buffer: the first argument must be a typed array of numbers, or its class');
    const length = isClass ? count : from.length;
    if (!Number.isSafeInteger(length) || length! < 0)
      throw new RangeError(`buffer: length must be a whole number, not ${inspect(count)}`);
    return new DeviceBuffer(this.#device, this.#order, element, length!, isClass ? undefined : from);
  }

  /** The code that a launch would run, after comments on what is vectorised and what stands in the way. Nothing runs. */
  explain<Args extends unknown[]>(
    range: LaunchRange,
    kernel: Kernel<Args>,
    ...args: NoInfer<LaunchArguments<Args>>
  ): string;
  explain<Args extends unknown[]>(
    range: LaunchRange,
    op: ReduceOp,
    kernel: Kernel<Args>,
    ...args: NoInfer<LaunchArguments<Args>>
  ): string;
  explain(range: LaunchRange, ...rest: unknown[]): string {
    const op = REDUCE_OPS.find((name) => name === rest[0]);
    const [kernel, ...args] = op ? rest.slice(1) : rest;
    return this.#compiler.prepare(atLeastOne(geometryOf(range)), checked(kernel), op, args)[0].explain();
  }

  #launch<T>(
    range: LaunchRange,
    op: ReduceOp | undefined,
    kernel: unknown,
    args: unknown[],
    finish: (result: number) => T,
  ): Promise<T> {
    let geometry: Geometry;
    try {
      geometry = geometryOf(range);
    } catch (error) {
      return Promise.reject(error as Error);
    }
    return this.#order.run(() => {
      // An empty launch is compiled too, so that a mistake shows on every rank.
      const runnable = atLeastOne(geometry);
      const [executable, launch] = this.#compiler.prepare(runnable, checked(kernel), op, args);
      const result = runnable === geometry ? executable.run(launch) : IDENTITIES[op ?? 'sum'];
      return typeof result === 'number' ? finish(result) : result.then(finish);
    });
  }
}

function ignore(): void {}

function plusZero(result: number): number {
  return result + 0;
}

function checked(kernel: unknown): Kernel {
  if (kernel instanceof Kernel) return kernel as Kernel;
  throw new TypeError(`a launch needs a kernel, made with kernel(fn), not ${inspect(kernel, { depth: 0 })}`);
}

function atLeastOne(geometry: Geometry): Geometry {
  const { global, local } = geometry;
  return global[0] * global[1] * global[2] === 0 ? { global: local ?? [1, 1, 1], local } : geometry;
}
