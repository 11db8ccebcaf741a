// Data that stays on a device between launches.
import type { NumberArray } from '../../system/typed-array.ts';
import type { Device, DeviceMemory } from '../device.ts';
import { elementOf, type Element } from '../elements.ts';
import type { Order } from './order.ts';

export interface ReadOptions<T> {
  start?: number;
  /** All from `start` on, by default. */
  count?: number;
  /** Receives the elements and is returned, or its filled part if it is longer. */
  into?: T;
}

export class DeviceBuffer<T extends NumberArray = NumberArray> {
  readonly length: number;
  readonly #element: Element;
  readonly #device: Device;
  readonly #order: Order;
  #memory: DeviceMemory | undefined;

  constructor(device: Device, order: Order, element: Element, length: number, contents?: T) {
    this.length = length;
    this.#element = element;
    this.#device = device;
    this.#order = order;
    this.#memory = device.allocate(element, length);
    if (contents) this.#memory.write(contents, 0);
  }

  /** What a launch on `device` needs of a buffer. */
  static open(buffer: DeviceBuffer, device: Device): { element: Element; memory: DeviceMemory } {
    if (buffer.#device !== device)
      throw new TypeError(`this buffer is on another device: ${buffer.#device.name}`);
    if (!buffer.#memory) throw new Error('this buffer has been freed');
    return { element: buffer.#element, memory: buffer.#memory };
  }

  /** The elements, once the launches before this call are complete. */
  read({ start = 0, count = this.length - start, into }: ReadOptions<T> = {}): Promise<T> {
    return this.#order.run(() => {
      this.#checkSpan('read', start, count);
      if (into) this.#checkType('read: into', into);
      if (into && into.length < count)
        throw new RangeError(`read: into has ${into.length} elements, and needs ${count}`);
      const array = into
        ? into.length > count
          ? into.subarray(0, count)
          : into
        : new this.#element.Type(count);
      DeviceBuffer.open(this, this.#device).memory.read(array, start);
      return array as T;
    });
  }

  /** Replaces the elements from `start` on, once the launches before this call are complete. */
  write(array: T, start = 0): Promise<void> {
    return this.#order.run(() => {
      this.#checkType('write: the array', array);
      this.#checkSpan('write', start, array.length);
      DeviceBuffer.open(this, this.#device).memory.write(array, start);
    });
  }

  /** Gives the memory back without waiting for the buffer to be collected. */
  free(): void {
    void this.#order.run(() => {
      this.#memory?.free();
      this.#memory = undefined;
    });
  }

  #checkType(name: string, array: unknown): void {
    if (elementOf(array) !== this.#element)
      throw new TypeError(`${name} must be a ${this.#element.name}, as the buffer is`);
  }

  #checkSpan(call: string, start: number, count: number): void {
    if (
      Number.isInteger(start) &&
      Number.isInteger(count) &&
      start >= 0 &&
      count >= 0 &&
      start + count <= this.length
    )
      return;
    throw new RangeError(
      `${call}: ${count} elements from ${start} on do not fit a buffer of length ${this.length}`,
    );
  }
}
