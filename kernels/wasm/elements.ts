// Moves the elements of each type of array between memory and scalars or vectors.
import type { Element } from '../elements.ts';
import { op, shuffle, withBytes, withNumber, ZEROS, type Code } from './code.ts';
import { scalarType, times, vectorConstant } from './lanes.ts';

/** An address, of which the part that is constant is never negative. */
export interface Address {
  readonly base: Code;
  readonly offset: number;
}

function signOf({ min }: Element): string {
  return min < 0 ? 's' : 'u';
}

export function lanesPerVector({ type }: Element): number {
  return type === 'f64' ? 2 : 4;
}

export function loadScalar(element: Element, { base, offset }: Address): Code {
  const size = element.bytes < 4 ? `${element.bytes * 8}_${signOf(element)}` : '';
  return withNumber(`${scalarType(element.type)}.load${size}`, offset, base);
}

export function storeScalar({ type, bytes }: Element, { base, offset }: Address, value: Code): Code {
  return withNumber(`${scalarType(type)}.store${bytes < 4 ? bytes * 8 : ''}`, offset, base, value);
}

/** Loads the elements of `width` lanes that follow each other. */
export function loadRun(element: Element, { base, offset }: Address, width: number): Code[] {
  const lanes = lanesPerVector(element);
  const sign = signOf(element);
  return times(width / lanes, (part) => {
    const at = offset + part * lanes * element.bytes;
    if (element.bytes >= 4) return withNumber('v128.load', at, base);
    if (element.bytes === 2) return withNumber(`v128.load16x4_${sign}`, at, base);
    return op(`i32x4.extend_low_i16x8_${sign}`, withNumber(`v128.load8x8_${sign}`, at, base));
  });
}

export function storeRun({ bytes }: Element, { base, offset }: Address, parts: Code[]): Code[] {
  let packed = parts;
  let filled = 16;
  if (bytes < 4) packed = parts.map((part) => op('v128.and', part, vectorConstant('i32', 256 ** bytes - 1)));
  for (let size = 4; size > bytes; size /= 2) {
    const name = size === 4 ? 'i16x8.narrow_i32x4_u' : 'i8x16.narrow_i16x8_u';
    const wider = packed;
    if (wider.length === 1) filled /= 2;
    packed = times(Math.ceil(wider.length / 2), (at) => op(name, wider[2 * at], wider[2 * at + 1] ?? ZEROS));
  }
  if (filled < 16)
    return [withBytes(withNumber(`v128.store${filled * 8}_lane`, offset, base, packed[0]), [0])];
  return packed.map((part, at) => withNumber('v128.store', offset + 16 * at, base, part));
}

/** Loads every other 32-bit element, and reads one past the last. */
export function loadAlternate({ base, offset }: Address, width: number): Code[] {
  const load = (at: number): Code => withNumber('v128.load', offset + 16 * at, base);
  return times(width / 4, (part) => shuffle(load(2 * part), load(2 * part + 1), [0, 2, 4, 6]));
}

/** Loads each lane from an address of its own. */
export function gather(element: Element, addresses: Address[]): Code[] {
  const lanes = lanesPerVector(element);
  const bits = element.bytes * 8;
  return times(addresses.length / lanes, (part) =>
    addresses.slice(part * lanes, (part + 1) * lanes).reduce((into: Code, address, lane) => {
      const { base, offset } = address;
      if (bits < 32) return withBytes(op('i32x4.replace_lane', into, loadScalar(element, address)), [lane]);
      if (lane === 0) return withNumber(`v128.load${bits}_zero`, offset, base);
      return withBytes(withNumber(`v128.load${bits}_lane`, offset, base, into), [lane]);
    }, ZEROS),
  );
}

export function scatter(element: Element, addresses: Address[], parts: Code[]): Code[] {
  const lanes = lanesPerVector(element);
  const { bytes } = element;
  return addresses.map(({ base, offset }, lane) => {
    const store = withNumber(`v128.store${bytes * 8}_lane`, offset, base, parts[Math.floor(lane / lanes)]);
    return withBytes(store, [(lane % lanes) * (bytes < 4 ? 4 / bytes : 1)]);
  });
}
