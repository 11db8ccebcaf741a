// Finds the range of every value, by abstract interpretation. This is what lets a number become an integer.
import {
  incomingValues,
  isPure,
  walk,
  type Block,
  type Label,
  type Loop,
  type Region,
  type Value,
} from './ir.ts';
import {
  add,
  ANY_NUMBER,
  bitLength,
  convertedRange,
  exactly,
  I32_MAX,
  I32_MIN,
  includes,
  join,
  negate,
  range,
  rangeOfElement,
  rangeOfOperation,
  truthOf,
  U32_MAX,
  wholeWithin,
  withBounds,
  type Range,
} from './range.ts';
import { Refinements } from './refine.ts';

export interface Ranges {
  /** The regions that control can enter. */
  readonly reached: Set<Region>;
  /** The ranges of an operation's operands at that point. */
  readonly operands: Map<Value, Range[]>;
}

/** A range that keeps growing is pushed out to the next of these. */
const LIMITS = [-Infinity, I32_MIN, -1, 0, 1, I32_MAX, U32_MAX, Infinity];
/** How often a range may grow before it is pushed out, unless it plainly feeds on itself. */
const PATIENCE = 3;
const TIGHTENING_PASSES = 3;
const EXACT = Number.MAX_SAFE_INTEGER;

/** Sets `range` on each value that can be reached. Inputs and ids must have theirs already. */
export function analyseRanges(main: Block): Ranges {
  const analysis = new Analysis(main);
  do analysis.pass();
  while (analysis.changed);
  analysis.tightening = true;
  for (let pass = 0; pass < TIGHTENING_PASSES && analysis.loops.size > 0; pass++) {
    analysis.pass();
    if (!analysis.changed) break;
  }
  return analysis;
}

class Analysis implements Ranges {
  readonly reached = new Set<Region>();
  readonly operands = new Map<Value, Range[]>();
  /** The loop of each value that is carried round one. */
  readonly loops = new Map<Value, Loop>();
  changed = false;
  tightening = false;
  private readonly main: Block;
  private readonly known = new Refinements();
  private readonly arriving = new Map<Label, Range[]>();
  /** What came back to each loop's head in the last pass, if anything did. */
  private readonly returning = new Map<Label, Range[] | undefined>();
  private readonly growths = new Map<Value, number>();
  private readonly incoming: Map<Value, Value[]>;

  constructor(main: Block) {
    this.main = main;
    this.incoming = incomingValues(main);
    walk(main, (loop) => {
      if (loop.kind === 'loop') for (const phi of loop.head.values) this.loops.set(phi, loop);
    });
  }

  pass(): void {
    this.changed = false;
    this.reached.clear();
    this.arriving.clear();
    this.region({ body: [this.main] });
  }

  private region(region: Region): void {
    this.reached.add(region);
    this.known.within(() => {
      for (const statement of region.body) {
        if (statement.kind === 'value') {
          this.value(statement);
          continue;
        }
        const { end } = statement;
        if (statement.kind === 'if')
          this.branch(statement.test, statement.whenTrue, statement.whenFalse, end);
        else if (statement.kind === 'loop') this.loop(statement);
        else this.region(statement.body);
        const ranges = this.arriving.get(end);
        if (!ranges) return;
        end.values.forEach((phi, at) => (phi.range = ranges[at]));
      }
      if (!region.exit) return;
      const { label, args } = region.exit;
      const others = this.arriving.get(label);
      const ranges = args.map((arg) => this.known.rangeOf(arg));
      this.arriving.set(label, others ? ranges.map((own, at) => join(own, others[at])) : ranges);
    });
  }

  private value(value: Value): void {
    const operands = value.args.map((arg) => this.known.rangeOf(arg));
    this.operands.set(value, operands);
    if (isPure(value)) value.range = rangeOfOperation(value, operands);
    else if (value.array) value.range = rangeOfElement(value.array.element);
    else if (value.op === 'shuffle') value.range = operands[0];
    else if (value.op === 'reduce' || value.op === 'scan') value.range = combined(value, operands[0]);
  }

  private branch(test: Value, whenTrue: Region, whenFalse: Region, end: Label): void {
    const truth = truthOf(this.known.rangeOf(test));
    const fallsThrough = (region: Region, holds: boolean): boolean => {
      if (truth === !holds) return false;
      const before = this.arriving.get(end);
      this.known.within(() => {
        this.known.assume(test, holds);
        this.region(region);
      });
      return this.arriving.get(end) !== before;
    };
    const [afterTrue, afterFalse] = [fallsThrough(whenTrue, true), fallsThrough(whenFalse, false)];
    if (afterTrue !== afterFalse) this.known.assume(test, afterTrue);
  }

  private loop(loop: Loop): void {
    const { head, initial, body } = loop;
    const visited = this.returning.has(head);
    const back = this.returning.get(head);
    head.values.forEach((phi, at) => {
      const first = this.known.rangeOf(initial[at]);
      if (!this.tightening || !visited) {
        phi.range = visited ? join(phi.range, first) : first;
        return;
      }
      const tighter = back ? this.boundedByPasses(phi, first, join(first, back[at])) : first;
      if (!includes(tighter, phi.range)) this.changed = true;
      phi.range = tighter;
    });
    this.region(body);
    const next = this.arriving.get(head);
    this.returning.set(head, next);
    if (!next || (this.tightening && visited)) return;
    head.values.forEach((phi, at) => {
      if (includes(phi.range, next[at])) return;
      this.changed = true;
      const growths = (this.growths.get(phi) ?? 0) + 1;
      this.growths.set(phi, growths);
      const both = join(phi.range, next[at]);
      phi.range =
        growths > PATIENCE || body.exit!.args[at].args.includes(phi) ? pushedOut(phi.range, both) : both;
    });
  }

  /** A counter that moves by a bounded step cannot get further than the loop has passes. */
  private boundedByPasses(phi: Value, first: Range, known: Range): Range {
    const drift = known.whole && !known.nan ? this.drift(phi) : undefined;
    const reach = drift && add(first, drift);
    if (!reach || !wholeWithin(reach, -EXACT / 2, EXACT / 2)) return known;
    return withBounds(known, Math.max(known.min, reach.min), Math.min(known.max, reach.max));
  }

  /** How far a carried value can move from its first value. */
  private drift(phi: Value): Range | undefined {
    let passes = Infinity;
    for (const other of this.loops.get(phi)!.head.values) {
      const step = wholeWithin(other.range, -EXACT / 2, EXACT / 2) ? this.step(other) : undefined;
      if (this.halves(other)) passes = Math.min(passes, bitLength(Math.ceil(other.range.max)));
      const least = step ? Math.max(step.min, -step.max) : 0;
      if (least > 0) passes = Math.min(passes, Math.floor((other.range.max - other.range.min) / least));
    }
    const step = passes < Infinity ? this.step(phi) : undefined;
    return step && range(Math.min(0, step.min * passes), Math.max(0, step.max * passes), true);
  }

  /** Whether a carried value is 1 or more on each pass that goes round again, which at least halves it. */
  private halves(phi: Value): boolean {
    let next = this.incoming.get(phi)![1] as Value | undefined;
    // `Math.floor(n / 10)`, or `(n / 10) | 0`.
    const unwraps = (value: Value): boolean =>
      value.op === 'floor' ||
      value.op === 'trunc' ||
      (value.op === 'or' && value.args[1].op === 'const' && value.args[1].number === 0);
    if (next && unwraps(next)) [next] = next.args;
    const [own, by] = (next?.args[0] === phi && this.operands.get(next)) || [];
    if (!own || !by || !wholeWithin(own, 1, EXACT) || !(phi.range.max <= EXACT)) return false;
    if (next!.op === 'div') return next!.type === 'f64' && by.min >= 2;
    return (next!.op === 'shr' || next!.op === 'ushr') && wholeWithin(by, 1, 31);
  }

  /** What one pass of its loop adds to a carried value, if it only adds. */
  private step(phi: Value): Range | undefined {
    const found = new Map<Value, Range | undefined>([[phi, exactly(0)]]);
    const offset = (value: Value): Range | undefined => {
      if (found.has(value)) return found.get(value);
      found.set(value, undefined);
      const result = offsetOnce(value);
      // Within these bounds, no sum on the way is rounded.
      if (result && wholeWithin(result, -EXACT / 2, EXACT / 2)) found.set(value, result);
      return found.get(value);
    };
    const offsetOnce = (value: Value): Range | undefined => {
      const { op, type, args } = value;
      const terms = this.operands.get(value);
      if (type === 'f64' && terms && (op === 'add' || op === 'sub')) {
        const left = offset(args[0]);
        if (left) return add(left, op === 'add' ? terms[1] : negate(terms[1]));
        const right = op === 'add' ? offset(args[1]) : undefined;
        return right && add(right, terms[0]);
      }
      const sources = this.incoming.get(value);
      if (!sources || this.loops.get(value) === this.loops.get(phi)) return undefined;
      if (this.loops.has(value)) {
        const start = offset(sources[0]);
        const drift = start && this.drift(value);
        return drift && add(start, drift);
      }
      const offsets = sources.map(offset);
      return offsets.every((each) => each !== undefined) ? offsets.reduce(join) : undefined;
    };
    const next = this.incoming.get(phi)![1] as Value | undefined;
    return next && offset(next);
  }
}

function pushedOut(before: Range, grown: Range): Range {
  const min = grown.min < before.min ? LIMITS.findLast((limit) => limit <= grown.min)! : grown.min;
  const max = grown.max > before.max ? LIMITS.find((limit) => limit >= grown.max)! : grown.max;
  return withBounds(grown, min, max);
}

/** The range of a reduction over up to a sub-group's values. */
function combined({ name, type }: Value, term: Range): Range {
  if (name === 'min' || name === 'max') return convertedRange('f64', term);
  if (name !== 'add') return convertedRange(type, ANY_NUMBER);
  let sum = term;
  for (let doubling = 0; doubling < 4; doubling++) sum = join(sum, add(sum, sum));
  return convertedRange(type, sum);
}
