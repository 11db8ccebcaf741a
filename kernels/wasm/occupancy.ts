// Leaves vectors for scalar code while too few lanes are active, as when some work-items loop far longer than others.
//
// The vector code keeps a balance of the work that it saves and wastes, judged by its first four lanes.
import { contains, isFloat, usedValues, type Program, type Region } from '../language/ir.ts';
import { wholeWithin } from '../language/range.ts';
import { i32, op, type Code, type Local } from './code.ts';
import { Field } from './control-block.ts';
import type { Frame } from './frame.ts';
import type { Mask } from './lanes.ts';
import { space } from './space.ts';

/** What one pass through a region costs a work-item in each kind of code, leaving out the loops within. */
export type Costs = Map<Region, { scalar: number; vector: number }>;

/** After each loss in a row, scalar code runs four times as many parts, up to this. */
const LONGEST_REST = 64;
/** Whole terms below this add up exactly over a run of work-items. */
const EXACT_TERM = 2 ** 32;

/** The choice rests on the sizes of parts, which vary, so it must not change a bit of the result. */
export function isAlikeInAnyOrder({ main, reduction }: Program): boolean {
  const used = usedValues(main);
  return !contains(main, (value) => {
    const { op: name, args, array } = value;
    if (name === 'update')
      return (
        used.has(value) ||
        array!.element.clamped ||
        args.slice(1).some(({ type }) => isFloat(type)) ||
        value.name === 'exchange'
      );
    if (name !== 'result') return false;
    return (
      reduction === 'product' || (reduction === 'sum' && !wholeWithin(args[0].range, -EXACT_TERM, EXACT_TERM))
    );
  });
}

export class Balance {
  private readonly frame: Frame;
  private readonly costs: Costs;
  private readonly total: Local;

  constructor(frame: Frame, costs: Costs) {
    this.frame = frame;
    this.costs = costs;
    this.total = frame.outer('i64');
  }

  /** Whether this call is to run scalar code alone. */
  rests(): Code {
    return this.frame.field('i32', Field.rests);
  }

  count(region: Region, mask: Mask): void {
    const cost = this.costs.get(region);
    if (!cost) return;
    const active = mask ? op('i32.popcnt', op('i32x4.bitmask', mask[0])) : i32(4);
    const saved = op('i32.sub', op('i32.mul', active, i32(cost.scalar)), i32(4 * cost.vector));
    this.frame.code.set(this.total, op('i64.add', this.total, op('i64.extend_i32_s', saved)));
  }

  report(): void {
    this.frame.store('i32', Field.rests, op('i64.lt_s', this.total, op('i64.const')));
  }
}

/** Chooses the code for each part of a kernel's launches. */
export class Chooser {
  private rest = 1;
  private left = 0;

  beforePart(): void {
    space().ints[Field.rests / 4] = Number(this.left > 0);
  }

  afterPart(): void {
    if (this.left > 0) this.left--;
    else if (space().ints[Field.rests / 4] === 0) this.rest = 1;
    else [this.left, this.rest] = [this.rest, Math.min(LONGEST_REST, 4 * this.rest)];
  }
}
