// A long string travels as its code units, which keeps lone surrogates and needs no decoding.
import { uninitialised } from '../../system/bulk.ts';

const LONG = 256;
/** V8 knows at once whether a string matches. */
const WIDE = /[^\0-\xff]/;

export type Encoding = 'latin1' | 'utf16le';

export function encodingOf(value: unknown): Encoding | undefined {
  if (typeof value !== 'string' || value.length < LONG) return undefined;
  return WIDE.test(value) ? 'utf16le' : 'latin1';
}

export function unitsOf(text: string, encoding: Encoding): Uint8Array {
  const byteLength = encoding === 'latin1' ? text.length : 2 * text.length;
  const bytes = byteLength < 4096 ? Buffer.allocUnsafe(byteLength) : Buffer.from(uninitialised(byteLength));
  bytes.write(text, encoding);
  return bytes;
}

export function textOf(
  { buffer, byteOffset }: Uint8Array,
  start: number,
  end: number,
  encoding: Encoding,
): string {
  return Buffer.from(buffer, byteOffset + start, end - start).toString(encoding);
}
