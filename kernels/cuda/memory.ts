// This back end's device memory.
import type { NumberArray } from '../../system/typed-array.ts';
import type { DeviceMemory } from '../device.ts';
import type { Element } from '../elements.ts';
import type { Address } from './driver.ts';
import type { Gpu } from './gpu.ts';

const unreachable = new FinalizationRegistry<[Gpu, Address]>(([gpu, address]) =>
  gpu.driver.raw.cuMemFree_v2(address),
);

export class GpuMemory implements DeviceMemory {
  private readonly gpu: Gpu;
  private readonly elementBytes: number;
  private start: Address | undefined;

  constructor(gpu: Gpu, { bytes }: Element, length: number) {
    this.gpu = gpu;
    this.elementBytes = bytes;
    this.start = gpu.allocate(length * bytes);
    unreachable.register(this, [gpu, this.start], this);
    gpu.zero(this.start, length * bytes);
  }

  /** Another queue's launch may have been waiting for the GPU while this was freed. */
  get address(): Address {
    if (this.start === undefined) throw new Error('this buffer has been freed');
    return this.start;
  }

  read(into: NumberArray, start: number): void {
    this.gpu.copyOut(into, this.address + start * this.elementBytes);
  }

  write(from: NumberArray, start: number): void {
    this.gpu.copyIn(this.address + start * this.elementBytes, from);
  }

  free(): void {
    unreachable.unregister(this);
    this.gpu.free(this.address);
    this.start = undefined;
  }
}
