// Shuffles and scans, which move values between lanes through memory.
import { elementNamed, FLOAT64 } from '../elements.ts';
import { identityOf, type Combiner, type Value } from '../language/ir.ts';
import { combineVectors } from './arithmetic.ts';
import { i32, op, withBytes, ZEROS, type Code } from './code.ts';
import { Field } from './control-block.ts';
import { gather, loadScalar } from './elements.ts';
import type { Emitter } from './emitter.ts';
import { checkedIndex } from './indices.ts';
import { times, uniform, varying, vectorConstant, type Lanes, type Mask } from './lanes.ts';
import { termsOf } from './reduce.ts';

export function shuffleLanes(emitter: Emitter, value: Value, mask: Mask): Lanes {
  const { strip, frame } = emitter;
  const { type, args } = value;
  const bound = { length: i32(strip.width), name: 'lanes', fault: 'badLane', user: value } as const;
  const lane = checkedIndex(emitter, args[1], mask, bound);
  lane.atEdge?.(() => {});
  const sources = strip.keep(
    lane.stride === 0 ? lane : varying('i32', strip.only(mask, strip.vectors(lane))),
  );
  const pick = (
    parts: Code[],
    element = elementNamed(type === 'f32' ? 'Float32Array' : 'Int32Array')!,
  ): Code[] => {
    parts.forEach((part, at) => frame.store('v128', Field.scratch + 16 * at, part));
    const addresses = times(strip.width, (at) => ({
      base: op('i32.mul', strip.lane(sources, at), i32(element.bytes)),
      offset: frame.addressOf(Field.scratch),
    }));
    return lane.stride === 0
      ? [loadScalar(element, addresses[0])]
      : strip.keepVectors(gather(element, addresses));
  };
  if (mask) {
    const active = pick(mask, elementNamed('Int32Array'));
    const missing =
      lane.stride === 0
        ? op('i32.eqz', active[0])
        : strip.any(mask.map((part, at) => op('v128.andnot', part, active[at])));
    frame.failIf(missing, 'badLane', strip, mask, value, sources);
  }
  const parts = pick(strip.vectors(emitter.lanesOf(args[0])), type === 'f64' ? FLOAT64 : undefined);
  if (lane.stride !== 0) return varying(type, parts);
  return uniform(type, type === 'bool' ? op('i32.and', parts[0], i32(1)) : parts[0]);
}

/** Scans within each vector by doubling steps, then carries each one's last lane into the next. */
export function scanLanes(emitter: Emitter, { name, type, args }: Value, mask: Mask): Lanes {
  const { strip } = emitter;
  const identity = identityOf(name as Combiner, type);
  const fill = Object.is(identity, 0) ? ZEROS : vectorConstant(type, identity);
  const size = type === 'f64' ? 8 : 4;
  const moved = (a: Code, b: Code, pick: (byte: number) => number): Code =>
    strip.code.keep('v128', withBytes(op('i8x16.shuffle', a, b), times(16, pick)));
  const combine = (a: Code, b: Code): Code => strip.code.keep('v128', combineVectors(name, type, a, b));
  let carry: Code | undefined;
  const parts = termsOf(strip, name, emitter.lanesOf(args[0]), mask).map((terms) => {
    let part = terms;
    for (let step = size; step < 16; step *= 2)
      part = combine(
        moved(fill, part, (byte) => 16 - step + byte),
        part,
      );
    if (carry) part = combine(carry, part);
    carry = moved(part, part, (byte) => 16 - size + (byte % size));
    return part;
  });
  return varying(type, parts);
}
