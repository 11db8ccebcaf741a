// Moves the elements of each type of array between memory and scalars or vectors.
import type { Element } from '../elements.ts';
import { i32, op, shuffle, withBytes, withNumber, ZEROS, type Code } from './code.ts';
import { scalarType, swizzle, times, vectorConstant } from './lanes.ts';

/** An address, of which the part that is constant is never negative. */
export interface Address {
  readonly base: Code;
  readonly offset: number;
}

function signOf({ min }: Element): string {
  return min < 0 ? 's' : 'u';
}

function lanesPerVector({ type }: Element): number {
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
    const bytes = withNumber('v128.load32_zero', at, base);
    return sign === 'u'
      ? spread(element, bytes, [0, 1, 2, 3])
      : op('i32x4.extend_low_i16x8_s', op('i16x8.extend_low_i8x16_s', bytes));
  });
}

/** The same for f32 elements, as f64. */
export function loadRunAsDoubles({ base, offset }: Address, width: number): Code[] {
  return times(width / 2, (part) =>
    op('f64x2.promote_low_f32x4', withNumber('v128.load64_zero', offset + 8 * part, base)),
  );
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

/** The elements of a vector that start at these bytes, one in each lane. */
function spread({ bytes, min, type }: Element, source: Code, starts: number[]): Code {
  const size = type === 'f64' ? 8 : 4;
  const spare = bytes < 4 && min < 0 ? 4 - bytes : 0;
  const places = times(16, (at) => {
    const byte = (at % size) - spare;
    return byte >= 0 && byte < bytes ? starts[Math.floor(at / size)] + byte : -1;
  });
  return spare ? op('i32x4.shr_s', swizzle(source, places), i32(8 * spare)) : swizzle(source, places);
}

/**
 * Loads elements that are `stride` apart with whole vectors, if they are close enough for that. The address is that of
 * the lowest, and nothing beyond the highest is read.
 */
export function loadStrided(
  element: Element,
  { base, offset }: Address,
  stride: number,
  width: number,
): Code[] | undefined {
  const { bytes } = element;
  const lanes = lanesPerVector(element);
  const step = Math.abs(stride) * bytes;
  const lastStart = (width - 1) * step + bytes - 16;
  const startOf = (lane: number): number => step * (stride > 0 ? lane : width - 1 - lane);
  const window = (from: number, count: number): [Code, number[]] => {
    const starts = times(count, (lane) => startOf(from + lane));
    const first = Math.min(lastStart, ...starts);
    return [withNumber('v128.load', offset + first, base), starts.map((start) => start - first)];
  };
  if (lastStart < 0) return undefined;
  if ((lanes - 1) * step + bytes <= 16)
    return times(width / lanes, (part) => spread(element, ...window(part * lanes, lanes)));
  if (bytes !== 4 || step > 12) return undefined;
  return times(width / 4, (part) => {
    const [[a, low], [b, high]] = [window(4 * part, 2), window(4 * part + 2, 2)];
    return shuffle(a, b, [...low.map((start) => start / 4), ...high.map((start) => 4 + start / 4)]);
  });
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
