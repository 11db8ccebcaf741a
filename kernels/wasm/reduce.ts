// Combines values: across the lanes of a strip, and over a whole launch.
import { identityOf, type Combiner, type Type } from '../language/ir.ts';
import { ANY_NUMBER } from '../language/range.ts';
import { combineScalars, combineVectors } from './arithmetic.ts';
import { op, shuffle, withBytes, type Code, type Local } from './code.ts';
import { Field } from './control-block.ts';
import { convertScalar } from './convert.ts';
import type { Frame } from './frame.ts';
import {
  scalarConstant,
  scalarType,
  times,
  tree,
  varying,
  vectorConstant,
  vectorType,
  type Lanes,
  type Mask,
  type Strip,
} from './lanes.ts';

/** More would not fit the registers beside the kernel's own values. */
const MOST_ACCUMULATORS = 4;

/** The lanes' values, with the identity in the inactive ones. */
export function termsOf(strip: Strip, name: string, lanes: Lanes, mask: Mask): Code[] {
  const parts = strip.vectors(lanes);
  const identity = vectorConstant(lanes.type, identityOf(name as Combiner, lanes.type));
  return strip.keepVectors(
    strip.blend(
      mask,
      parts,
      parts.map(() => identity),
    ),
  );
}

export function acrossLanes(strip: Strip, name: string, lanes: Lanes, mask: Mask): Code {
  const { type } = lanes;
  const combine = (a: Code, b: Code): Code => strip.code.keep('v128', combineVectors(name, type, a, b));
  let all = tree(termsOf(strip, name, lanes, mask), combine);
  all = combine(all, shuffle(all, all, [2, 3, 0, 1]));
  if (type !== 'f64') all = combine(all, shuffle(all, all, [1, 0, 3, 2]));
  const first = withBytes(op(`${vectorType(type)}.extract_lane`, all), [0]);
  return strip.code.keep(
    scalarType(type),
    type === 'bool' ? op('i32.and', first, scalarConstant(type, 1)) : first,
  );
}

/** Takes in the results of a run of work-items, with several accumulators, and adds the run to the total. */
export class Reduction {
  private readonly frame: Frame;
  private readonly name: Combiner;
  private readonly type: Type;
  private readonly accumulators = new Map<Strip, Local[]>();

  constructor(frame: Frame, name: Combiner, type: Type, strips: Strip[]) {
    this.frame = frame;
    this.name = name;
    this.type = type;
    for (const strip of strips) {
      const vectors = times(Math.min(MOST_ACCUMULATORS, strip.width / (type === 'f64' ? 2 : 4)), () =>
        frame.outer('v128'),
      );
      this.accumulators.set(strip, strip.width === 1 ? [frame.outer(scalarType(type))] : vectors);
    }
  }

  startRun(): void {
    const identity = identityOf(this.name, this.type);
    for (const [{ width }, locals] of this.accumulators) {
      for (const local of locals)
        this.frame.code.set(local, (width === 1 ? scalarConstant : vectorConstant)(this.type, identity));
    }
  }

  add(strip: Strip, result: Lanes, mask: Mask): void {
    const { name, type } = this;
    const terms = strip.width === 1 ? result.parts : termsOf(strip, name, result, mask);
    const locals = this.accumulators.get(strip)!;
    const combine = strip.width === 1 ? combineScalars : combineVectors;
    const share = terms.length / locals.length;
    locals.forEach((local, at) => {
      const own = tree(terms.slice(at * share, (at + 1) * share), (a, b) =>
        strip.code.keep('v128', combine(name, type, a, b)),
      );
      strip.code.set(local, combine(name, type, local, own));
    });
  }

  endRun(): void {
    const { frame, name, type } = this;
    const { code } = frame;
    const each = [...this.accumulators].map(([strip, locals]) =>
      strip.width === 1 ? locals[0] : acrossLanes(strip, name, varying(type, locals), undefined),
    );
    const run = tree(each, (a, b) => code.keep(scalarType(type), combineScalars(name, type, a, b)));
    const before = code.keep('f64', frame.load('f64', Field.total));
    if (name === 'and' || name === 'or' || name === 'xor') {
      const bits = op(`i32.${name}`, op('i32.trunc_sat_f64_s', before), run);
      return frame.store('f64', Field.total, op('f64.convert_i32_s', bits));
    }
    const term = code.keep('f64', convertScalar(code, run, type, 'f64', ANY_NUMBER));
    const after = code.keep('f64', op(`f64.${name}`, before, term));
    frame.store('f64', Field.total, after);
    if (name !== 'add') return;
    // Knuth's two-sum gives exactly what the addition has lost.
    const taken = code.keep('f64', op('f64.sub', after, before));
    const lost = op(
      'f64.add',
      op('f64.sub', before, op('f64.sub', after, taken)),
      op('f64.sub', term, taken),
    );
    frame.store('f64', Field.total + 8, op('f64.add', frame.load('f64', Field.total + 8), lost));
  }
}
