// This back end's device memory.
import { alloc, free } from '../../system/alloc.ts';
import type { NumberArray } from '../../system/typed-array.ts';
import type { DeviceMemory } from '../device.ts';
import type { Element } from '../elements.ts';

export class HeapMemory implements DeviceMemory {
  readonly array: NumberArray;

  constructor({ Type }: Element, length: number) {
    this.array = alloc(Type, length);
  }

  read(into: NumberArray, start: number): void {
    into.set(this.array.subarray(start, start + into.length));
  }

  write(from: NumberArray, start: number): void {
    this.array.set(from, start);
  }

  free(): void {
    free(this.array);
  }
}
