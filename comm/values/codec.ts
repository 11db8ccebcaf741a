// Plain values as bytes: MessagePack where it is exact, and V8's structured clone for the rest.
import { DefaultDeserializer, serialize } from 'node:v8';
import { Packr } from 'msgpackr';
import { typeOf, type TypedArray } from '../../system/typed-array.ts';
import { Survey, type Repair } from './survey.ts';

/** Naming each object shape once pays only when shapes repeat. */
const RECORDS_FROM_OBJECTS = 16;

const small = new Packr({ useRecords: false, variableMapSize: true });
const large = new Packr({ mapsAsObjects: true });

export function encode(value: unknown): { bytes: Uint8Array; cloned: boolean } {
  const { packable, objectCount, repairs } = new Survey(value);
  if (!packable) return { bytes: serialize([value, repairs]), cloned: true };
  return { bytes: (objectCount < RECORDS_FROM_OBJECTS ? small : large).pack(value), cloned: false };
}

export function readPacked(bytes: Uint8Array, start: number, end: number): unknown {
  return large.unpack(bytes, { start, end });
}

type HostReader = { _readHostObject(): TypedArray | DataView };

/** Node reads typed arrays as views of the message, which would make them share one buffer. */
class CopyingDeserializer extends DefaultDeserializer {
  _readHostObject(): ArrayBufferView {
    const view = (DefaultDeserializer.prototype as unknown as HostReader)._readHostObject.call(this);
    const buffer = view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength) as ArrayBuffer;
    if (view instanceof DataView) return new DataView(buffer);
    return Buffer.isBuffer(view) ? Buffer.from(buffer) : new (typeOf(view))(buffer);
  }
}

export function readCloned(bytes: Uint8Array): unknown {
  const reader = new CopyingDeserializer(bytes);
  reader.readHeader();
  const [value, repairs] = reader.readValue() as [unknown, Repair[]];
  for (const [target, className, properties] of repairs) {
    const prototype = className && (Reflect.get(globalThis, className) as ErrorConstructor).prototype;
    Object.defineProperties(Object.setPrototypeOf(target, prototype as object | null), properties);
  }
  return value;
}
