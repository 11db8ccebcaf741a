// A value across a strip of work-items: one scalar with a stride, or vectors.
import { isFloat, type Type } from '../language/ir.ts';
import {
  i32,
  Local,
  op,
  pick,
  shuffle,
  vector,
  withBytes,
  withNumber,
  ZEROS,
  type Assembler,
  type Code,
  type WasmType,
} from './code.ts';
import { isVarying, VARYING, type Stride } from './shapes.ts';

const MOST_CONSTANTS = 4096;

export interface Lanes {
  readonly type: Type;
  readonly stride: Stride;
  /** The vectors of a varying value, or else only the first lane's scalar. */
  readonly parts: Code[];
  /** Whether a vector has two lanes and not four. A varying `bool` is all ones or all zeros, in either size. */
  readonly wide: boolean;
}

/** Which lanes are active, as 32-bit lanes. `undefined` stands for all of them. */
export type Mask = Code[] | undefined;

export function scalarType(type: Type): WasmType & ('i32' | 'f32' | 'f64') {
  return type === 'f32' || type === 'f64' ? type : 'i32';
}

export function vectorType(type: Type): string {
  return type === 'f64' ? 'f64x2' : type === 'f32' ? 'f32x4' : 'i32x4';
}

export function uniform(type: Type, scalar: Code, stride = 0): Lanes {
  return { type, stride, parts: [scalar], wide: type === 'f64' };
}

export function varying(type: Type, parts: Code[], wide = type === 'f64'): Lanes {
  return { type, stride: VARYING, parts, wide };
}

export function scalarConstant(type: Type, number: number): Code {
  return isFloat(type) ? withNumber(`${type}.const`, number) : i32(number);
}

/** Equal constants are one instruction, so that they share a register. */
const constants = new Map<string, Code>();

function shared(key: string, make: () => Code): Code {
  let known = constants.get(key);
  if (!known) {
    if (constants.size > MOST_CONSTANTS) constants.clear();
    constants.set(key, (known = make()));
  }
  return known;
}

export function vectorConstant(type: Type, number: number): Code {
  if (Object.is(number, 0)) return ZEROS;
  return shared(type + number, () => {
    if (type === 'f64') return vector(Float64Array.of(number, number));
    return vector(
      (type === 'f32' ? new Float32Array(4) : new Int32Array(4)).fill(type === 'bool' ? -number : number),
    );
  });
}

/** The bytes of `source` at these places, and zero where the place is −1. */
export function swizzle(source: Code, places: number[]): Code {
  return op(
    'i8x16.swizzle',
    source,
    shared(places.join(), () => vector(new Int32Array(Int8Array.from(places).buffer))),
  );
}

export function times<T>(count: number, make: (at: number) => T): T[] {
  const list: T[] = [];
  for (let at = 0; at < count; at++) list.push(make(at));
  return list;
}

/** Combines neighbours until one is left. */
export function tree<T>(terms: T[], combine: (a: T, b: T) => T): T {
  if (terms.length === 1) return terms[0];
  const half = terms.length >> 1;
  return combine(tree(terms.slice(0, half), combine), tree(terms.slice(half), combine));
}

/** The low halves of the lanes of two-lane vectors, as four-lane vectors. */
export function lowHalves(parts: Code[]): Code[] {
  return times(parts.length / 2, (at) => shuffle(parts[2 * at], parts[2 * at + 1], [0, 2, 4, 6]));
}

/** The lanes of a strip, and the moves between their forms. */
export class Strip {
  readonly code: Assembler;
  readonly width: number;

  constructor(code: Assembler, width: number) {
    this.code = code;
    this.width = width;
  }

  keep(lanes: Lanes): Lanes {
    const type = isVarying(lanes.stride) ? 'v128' : scalarType(lanes.type);
    return { ...lanes, parts: lanes.parts.map((part) => this.code.keep(type, part)) };
  }

  keepVectors(parts: Code[]): Code[] {
    return parts.map((part) => this.code.keep('v128', part));
  }

  /** The value as vectors. Only a `bool` has a choice of size. */
  vectors({ type, stride, parts, wide: own }: Lanes, wide = type === 'f64'): Code[] {
    if (isVarying(stride)) return own === wide ? parts : wide ? this.widened(parts) : lowHalves(parts);
    const [scalar] = parts;
    const isConstant = scalar.op.endsWith('.const') && 'number' in scalar;
    const splat = isConstant
      ? vectorConstant(type, scalar.number)
      : scalar instanceof Local && scalar.splat
        ? scalar.splat
        : op(`${vectorType(type)}.splat`, type === 'bool' ? op('i32.sub', i32(0), scalar) : scalar);
    return times(this.width / (wide ? 2 : 4), (part) =>
      stride === 0 ? splat : op('i32x4.add', splat, this.steps(part, stride)),
    );
  }

  /** Loads a float that all lanes share. Filling the vector costs nothing then, where it would take a shuffle later. */
  loadShared(type: 'f32' | 'f64', base: Code, offset: number): Lanes {
    const splat = this.code.variable('v128', withNumber(`v128.load${type.slice(1)}_splat`, offset, base));
    const scalar = this.code.variable(type, withBytes(op(`${vectorType(type)}.extract_lane`, splat), [0]));
    scalar.splat = splat;
    return uniform(type, scalar);
  }

  /** The numbers of one vector's lanes, times a stride. */
  steps(part: number, stride: number): Code {
    return shared(`${part}×${stride}`, () =>
      vector(Int32Array.from(times(4, (lane) => (4 * part + lane) * stride))),
    );
  }

  widened(mask: Code[]): Code[] {
    return mask.flatMap((part) => [shuffle(part, part, [0, 0, 1, 1]), shuffle(part, part, [2, 2, 3, 3])]);
  }

  /** One lane of a number. */
  lane({ type, stride, parts, wide }: Lanes, lane: number): Code {
    if (!isVarying(stride))
      return stride * lane === 0 ? parts[0] : op('i32.add', parts[0], i32(stride * lane));
    const size = wide ? 2 : 4;
    return withBytes(op(`${vectorType(type)}.extract_lane`, parts[Math.floor(lane / size)]), [lane % size]);
  }

  /** Vectors made of one scalar for each lane. */
  assemble(type: Type, scalars: Code[]): Lanes {
    const size = type === 'f64' ? 2 : 4;
    const parts = times(this.width / size, (part) => {
      const [first, ...rest] = scalars.slice(part * size, part * size + size);
      const insert = (into: Code, scalar: Code, at: number): Code =>
        withBytes(op(`${vectorType(type)}.replace_lane`, into, scalar), [at + 1]);
      return rest.reduce(insert, op(`${vectorType(type)}.splat`, first));
    });
    return varying(type, parts);
  }

  /** `whenSet` in the lanes of the mask, and `otherwise` in the others. */
  blend(mask: Mask, whenSet: Code[], otherwise: Code[]): Code[] {
    if (!mask) return whenSet;
    const sized = whenSet.length === mask.length ? mask : this.widened(mask);
    return whenSet.map((part, at) => pick(part, otherwise[at], sized[at]));
  }

  /** `parts` in the lanes of the mask, and zero in the others. */
  only(mask: Mask, parts: Code[]): Code[] {
    const sized = !mask || parts.length === mask.length ? mask : this.widened(mask);
    return sized ? parts.map((part, at) => op('v128.and', part, sized[at])) : parts;
  }

  maskVectors(mask: Mask): Code[] {
    return mask ?? times(this.width / 4, () => vectorConstant('bool', 1));
  }

  any(parts: Code[]): Code {
    return op(
      'v128.any_true',
      tree(parts, (a, b) => op('v128.or', a, b)),
    );
  }

  none(parts: Code[]): Code {
    return op('i32.eqz', this.any(parts));
  }

  /** A bit for each active lane. */
  bits(mask: Mask): Code {
    if (!mask) return i32(2 ** this.width - 1);
    if (mask.length === 1) return op('i32x4.bitmask', mask[0]);
    const shorts = times(mask.length / 2, (at) => op('i16x8.narrow_i32x4_s', mask[2 * at], mask[2 * at + 1]));
    return shorts.length === 1
      ? op('i16x8.bitmask', shorts[0])
      : op('i8x16.bitmask', op('i8x16.narrow_i16x8_s', ...shorts));
  }
}
