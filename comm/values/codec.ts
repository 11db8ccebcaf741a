// Plain values as bytes: MessagePack where it is exact, and V8's structured clone for the rest.
import { DefaultDeserializer, serialize } from 'node:v8';
// The main entry would load a native decoder, which costs each rank 10 ms.
import { Packr, REUSE_BUFFER_MODE } from 'msgpackr/pack';
import { typeOf, type TypedArray } from '../../system/typed-array.ts';
import { Survey, type Repair } from './survey.ts';

/** Naming each object shape once pays only when shapes repeat. */
const RECORDS_FROM_OBJECTS = 16;
/** A clone copies text as it lies in memory, which beats UTF-8 once there is much of it. */
const CLONED_FROM_TEXT = 8192;
/** msgpackr keeps the buffer that its longest message needed. */
const CLONED_FROM_ARRAYS = 4 << 20;

const small = new Packr({ useRecords: false, moreTypes: true });
const large = new Packr({ mapsAsObjects: true, moreTypes: true });
/** msgpackr has a quicker way with a short message at the start of a buffer that it has seen before. */
const short = Buffer.alloc(139);

export function encode(value: unknown): { bytes: Uint8Array; cloned: boolean } {
  const { packable, objectCount, textLength, arrayBytes, repairs } = new Survey(value);
  if (!packable || arrayBytes > CLONED_FROM_ARRAYS || textLength > CLONED_FROM_TEXT + 200 * objectCount)
    return { bytes: serialize([value, repairs]), cloned: true };
  return { bytes: packWith(objectCount < RECORDS_FROM_OBJECTS ? small : large, value), cloned: false };
}

/** msgpackr's own `subarray` of a Buffer would take a tenth of a small message's time. */
function packWith(packr: Packr, value: unknown): Uint8Array {
  const packed = packr.pack(value, REUSE_BUFFER_MODE) as Buffer & {
    start: number;
    end: number;
    dataView: DataView;
  };
  return new Uint8Array(packed.dataView.buffer, packed.start, packed.end - packed.start);
}

export function readPacked(bytes: Uint8Array, start: number, end: number): unknown {
  if (end - start > short.length) return large.unpack(bytes.subarray(start, end));
  for (let index = start; index < end; index++) short[index - start] = bytes[index];
  return large.unpack(short, end - start);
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
