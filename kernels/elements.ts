import type { ArrayType, NumberArray } from '../system/typed-array.ts';

/** The element type of an array that kernels can use. */
export interface Element {
  readonly name: string;
  readonly Type: ArrayType<NumberArray>;
  readonly bytes: number;
  /** What a load gives and a store takes. */
  readonly type: 'i32' | 'u32' | 'f32' | 'f64';
  readonly min: number;
  readonly max: number;
  readonly clamped: boolean;
}

function element(Type: Element['Type'], type: Element['type'], min = -Infinity, max = Infinity): Element {
  const { name, BYTES_PER_ELEMENT: bytes } = Type;
  return { name, Type, bytes, type, min, max, clamped: name === 'Uint8ClampedArray' };
}

export const FLOAT64 = element(Float64Array, 'f64');

const ELEMENTS = new Map(
  [
    element(Int8Array, 'i32', -128, 127),
    element(Uint8Array, 'i32', 0, 255),
    element(Uint8ClampedArray, 'i32', 0, 255),
    element(Int16Array, 'i32', -32768, 32767),
    element(Uint16Array, 'i32', 0, 65535),
    element(Int32Array, 'i32', -(2 ** 31), 2 ** 31 - 1),
    element(Uint32Array, 'u32', 0, 2 ** 32 - 1),
    element(Float32Array, 'f32'),
    FLOAT64,
  ].map((entry) => [entry.name, entry]),
);

export function elementNamed(name: string): Element | undefined {
  return ELEMENTS.get(name);
}

/** The element type of a typed array, or `undefined` for a BigInt array and for anything else. */
export function elementOf(value: unknown): Element | undefined {
  return ArrayBuffer.isView(value) ? ELEMENTS.get((value as NumberArray)[Symbol.toStringTag]) : undefined;
}
