export const ARRAY_TYPES = [
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
] as const;

export type NumberArray =
  | Int8Array
  | Uint8Array
  | Uint8ClampedArray
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | Float32Array
  | Float64Array;

export type TypedArray = NumberArray | BigInt64Array | BigUint64Array;

/** A typed array's class, such as `Float32Array`. */
export interface ArrayType<T extends TypedArray = TypedArray> {
  new (length: number): T;
  new (buffer: ArrayBuffer, byteOffset?: number, length?: number): T;
  readonly BYTES_PER_ELEMENT: number;
  readonly name: string;
}

/** An array this small is made within V8's heap, and quickly. Reading its `.buffer` costs more than a copy. */
export const INLINE_BYTES = 64;

export function isTypedArray(value: unknown): value is TypedArray {
  return ArrayBuffer.isView(value) && !(value instanceof DataView);
}

/** The standard class of `array`: `Uint8Array` for a `Buffer`, say. */
export function typeOf<T extends TypedArray>(array: T): ArrayType<T> {
  return globalThis[array[Symbol.toStringTag]] as unknown as ArrayType<T>;
}

export function bytesOf(array: TypedArray): Uint8Array {
  return new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
}
