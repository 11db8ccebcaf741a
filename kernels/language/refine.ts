// What the outcome of a test says about the values that it compares.
import type { Value } from './ir.ts';
import { withBounds, type Range } from './range.ts';

/** Beyond this, whole numbers are too far apart to step between. */
const DENSE = 2 ** 52;

/** The ranges that hold at one point of a program, which may be narrower than at the definitions. */
export class Refinements {
  private readonly ranges = new Map<Value, Range | undefined>();
  private readonly history: [Value, Range | undefined][] = [];

  rangeOf(value: Value): Range {
    return this.ranges.get(value) ?? value.range;
  }

  /** Runs `visit`, and forgets what it assumed. */
  within(visit: () => void): void {
    const { length } = this.history;
    visit();
    while (this.history.length > length) this.ranges.set(...this.history.pop()!);
  }

  assume(test: Value, holds: boolean): void {
    const [a, b] = test.args;
    if (test.type !== 'bool') return;
    switch (test.op) {
      case 'not':
        return this.assume(a, !holds);
      case 'and':
      case 'or':
        if (holds !== (test.op === 'and')) return;
        this.assume(a, holds);
        return this.assume(b, holds);
      case 'convert':
        return holds ? this.exclude(a, 0, true) : this.limit(a, 0, 0, false);
      case 'lt':
      case 'le':
        return holds ? this.order(a, b, test.op === 'lt', true) : this.order(b, a, test.op === 'le', false);
      case 'eq':
      case 'ne':
        return holds === (test.op === 'eq') ? this.equal(a, b) : this.differ(a, b);
      default:
    }
  }

  /** `low` is below `high`, or at most equal. Unless `numbers` is set, either may be NaN instead. */
  private order(low: Value, high: Value, strict: boolean, numbers: boolean): void {
    const [a, b] = [this.rangeOf(low), this.rangeOf(high)];
    const below =
      !a.whole || Math.abs(b.max) > DENSE ? b.max : strict ? Math.ceil(b.max) - 1 : Math.floor(b.max);
    const above =
      !b.whole || Math.abs(a.min) > DENSE ? a.min : strict ? Math.floor(a.min) + 1 : Math.ceil(a.min);
    if (numbers || !b.nan) this.limit(low, -Infinity, below, numbers);
    if (numbers || !a.nan) this.limit(high, above, Infinity, numbers);
  }

  private equal(a: Value, b: Value): void {
    this.order(a, b, false, true);
    this.order(b, a, false, true);
    // After `id % 8 === 0`, `id + 4` is still within a tile.
    if (a.op !== 'rem' || a.type !== 'f64' || b.op !== 'const' || b.number !== 0) return;
    const [dividend, divisor] = a.args;
    this.limit(dividend, -Infinity, roundedDown(this.rangeOf(dividend).max, divisor), true);
  }

  private differ(a: Value, b: Value): void {
    if (b.op === 'const') this.exclude(a, b.number, false);
    if (a.op === 'const') this.exclude(b, a.number, false);
  }

  private exclude(value: Value, number: number, isNumber: boolean): void {
    const { min, max, whole } = this.rangeOf(value);
    const steps = whole && Number.isInteger(number) && Math.abs(number) < DENSE;
    this.limit(
      value,
      steps && min === number ? min + 1 : min,
      steps && max === number ? max - 1 : max,
      isNumber,
    );
  }

  private limit(value: Value, least: number, most: number, isNumber: boolean): void {
    if (value.op === 'const') return;
    const before = this.rangeOf(value);
    const isMultiple =
      value.op === 'mul' && value.type === 'f64' && value.args.every(({ range }) => range.whole);
    const top = isMultiple ? value.args.reduce(roundedDown, most) : most;
    const max = Math.max(before.min, Math.min(before.max, top));
    const min = Math.min(max, Math.max(before.min, least));
    this.history.push([value, this.ranges.get(value)]);
    this.ranges.set(value, withBounds(before, min, max, before.nan && !isNumber));
    // `k + 4 <= n` bounds k too.
    const [inner, step] = value.args;
    if (value.op === 'mul' && value.type === 'f64' && inner === step && isNumber && max < DENSE) {
      // So does `k * k <= n`.
      const root = Math.ceil(Math.sqrt(max)) + 1;
      return this.limit(inner, -root, root, true);
    }
    if (value.op !== 'add' || value.type !== 'f64' || step.op !== 'const' || !before.whole) return;
    if (!(Math.abs(step.number) < DENSE)) return;
    const back = (bound: number, none: number): number =>
      Math.abs(bound) < DENSE ? bound - step.number : none;
    this.limit(inner, back(min, -Infinity), back(max, Infinity), isNumber);
  }
}

/** The greatest multiple of `factor` up to `bound`, if that is a whole constant. */
function roundedDown(bound: number, { op, number }: Value): number {
  const applies = op === 'const' && Number.isInteger(number) && number > 0 && bound >= 0 && bound < DENSE;
  return applies ? bound - (bound % number) : bound;
}
