// How each value varies across the lanes of a strip of work-items, and where the lanes part ways (as in ISPC).
import { SUB_GROUP_SIZE } from '../kernel.ts';
import {
  incomingValues,
  isFloating,
  isInteger,
  isPure,
  regionsOf,
  Value,
  walk,
  type Construct,
  type Jump,
  type Label,
  type Program,
  type Region,
} from '../language/ir.ts';
import { I32_MAX, I32_MIN, join, rangeOfOperation, wholeWithin, type Range } from '../language/range.ts';

/** The step from one lane's value to the next one's: 0 if they are the same, and NaN if they are unrelated. */
export type Stride = number;
export const VARYING = NaN;

/** With no greater stride, a strip's addresses are too close to wrap round unnoticed. */
const MOST_STRIDE = 2 ** 20;
/** A row shorter than this would too often end within a strip. */
const SHORTEST_ROW = 32;

export function isVarying(stride: Stride): boolean {
  return Number.isNaN(stride);
}

/** Whether a value compares two integers whose difference fits an i32, and so goes by that alone. */
export function comparesOffsets({ op, args: [a, b] }: Value): boolean {
  if ((op !== 'lt' && op !== 'le' && op !== 'eq' && op !== 'ne') || !isInteger(a.type)) return false;
  return a.range.max - b.range.min <= I32_MAX && a.range.min - b.range.max >= I32_MIN;
}

export class Shapes {
  readonly width: number;
  /** The values from which indices are computed. */
  readonly indexing = new Set<Value>();
  /** Labels that lanes reach at different times. */
  readonly divergent = new Set<Label>();
  /** The ends of the constructs that some lanes may leave for good while others go on, and the heads of such loops. */
  readonly thinned = new Set<Label>();
  /**
   * Operations on the ids whose stride holds for most strips, such as `i % width` or `x > 0`. It is checked before
   * the strip starts, and a strip that fails goes to narrower code.
   */
  readonly assumed = new Set<Value>();
  private readonly strides = new Map<Value, Stride>();
  private readonly program: Program;
  private readonly wholeGroup: boolean;
  /** The range in every lane, active or not, of each value that can be computed before a strip starts. */
  private readonly early = new Map<Value, Range>();
  private changed = false;

  /** Across a whole group, every stride is 0 or varying. */
  constructor(program: Program, width: number | 'group') {
    this.program = program;
    this.wholeGroup = width === 'group';
    this.width = width === 'group' ? SUB_GROUP_SIZE : width;
    if (width === 1) return;
    const incoming = incomingValues(program.main);
    const markIndexing = (value: Value): void => {
      if (this.indexing.has(value)) return;
      this.indexing.add(value);
      if (isPure(value)) (incoming.get(value) ?? value.args).forEach(markIndexing);
    };
    walk(program.main, (access) => {
      if (access.kind === 'value' && access.array && access.args.length > 0) markIndexing(access.args[0]);
    });
    do {
      this.changed = false;
      this.region(program.main.body, [program.main]);
    } while (this.changed);
  }

  strideOf(value: Value): Stride {
    if (this.width === 1) return 0;
    if (value.op !== 'id') return this.strides.get(value) ?? 0;
    return value.name !== 'globalX' && value.name !== 'localId'
      ? 0
      : isInteger(value.type) && !this.wholeGroup
        ? 1
        : VARYING;
  }

  private region({ body, exit }: Region, enclosing: Construct[]): void {
    for (const statement of body) {
      if (statement.kind === 'value') {
        this.strides.set(statement, this.strideOfOperation(statement));
        continue;
      }
      if (statement.kind === 'loop') this.pass({ label: statement.head, args: statement.initial });
      if (statement.kind === 'if' && this.strideOf(statement.test) !== 0)
        this.mark(this.divergent, statement.end);
      for (const region of regionsOf(statement)) this.region(region, [...enclosing, statement]);
    }
    if (!exit) return;
    const owner = enclosing.findIndex(({ end }) => end === exit.label);
    const crossed = owner < 0 ? [] : enclosing.slice(owner + 1);
    if (crossed.some(({ end }) => this.divergent.has(end))) this.mark(this.divergent, exit.label);
    if (this.divergent.has(exit.label)) {
      // Lanes are missing from a construct only if a part within it lets some go while others stay.
      const innermost = enclosing.findLastIndex(({ end }) => this.divergent.has(end));
      enclosing.forEach((construct, at) => {
        if (at > owner && at <= innermost) this.mark(this.thinned, construct.end);
        if (construct.kind === 'loop' && at >= owner && at < innermost)
          this.mark(this.thinned, construct.head);
      });
    }
    this.pass(exit);
  }

  private mark(labels: Set<Label>, label: Label): void {
    if (!labels.has(label)) this.changed = true;
    labels.add(label);
  }

  private pass({ label, args }: Jump): void {
    label.values.forEach((phi, at) => {
      const before = this.strides.get(phi);
      const arriving = this.divergent.has(label) ? VARYING : this.strideOf(args[at]);
      const after = before === undefined || before === arriving ? arriving : VARYING;
      if (Object.is(before, after)) return;
      this.strides.set(phi, after);
      this.changed = true;
    });
  }

  private strideOfOperation(value: Value): Stride {
    const strides = value.args.map((arg) => this.strideOf(arg));
    const uniform = strides.every((stride) => stride === 0);
    switch (value.op) {
      case 'load':
        return uniform && value.array!.space !== 'private' ? 0 : VARYING;
      case 'shuffle':
        return strides[1] === 0 && !this.wholeGroup ? 0 : VARYING;
      case 'reduce':
        return this.wholeGroup ? VARYING : 0;
      case 'update':
      case 'scan':
        return VARYING;
      default:
    }
    if (!isPure(value)) return 0;
    this.noteIfEarly(value);
    if (uniform || (strides[0] === strides[1] && comparesOffsets(value))) return 0;
    let stride = isInteger(value.type) ? this.provenStride(value, strides) : VARYING;
    if (isVarying(stride) && !this.program.local && !strides.some(isVarying) && this.early.has(value)) {
      stride = this.likelyStride(value, strides);
      if (!isVarying(stride)) this.assumed.add(value);
    }
    return Math.abs(stride) <= MOST_STRIDE ? stride + 0 : VARYING;
  }

  private provenStride({ op, args }: Value, [a, b, c]: Stride[]): Stride {
    const [first, second] = args.map((arg) => (arg.op === 'const' ? arg.number | 0 : NaN));
    const aligned = this.isAligned(args[0]);
    switch (op) {
      case 'add':
        return a + b;
      case 'sub':
        return a - b;
      case 'neg':
      case 'not':
        return -a;
      case 'mul':
        return a === 0 ? first * b : a * second;
      case 'shl':
        return second >= 0 ? a * 2 ** (second & 31) : VARYING;
      case 'convert':
        return isInteger(args[0].type) ? a : VARYING;
      case 'select':
        return a === 0 && b === c ? b : VARYING;
      case 'div':
      case 'rem':
        return aligned && second % this.width === 0 ? Number(op === 'rem') : VARYING;
      case 'shr':
      case 'ushr':
        return aligned && second >= 0 && 2 ** (second & 31) >= this.width ? 0 : VARYING;
      case 'and':
        return aligned && (second + 1) % this.width === 0 ? 1 : VARYING;
      default:
        return VARYING;
    }
  }

  /** Whether a value counts up by one, without wrapping, from a multiple of the width that is not negative. */
  private isAligned(value: Value): boolean {
    if (this.strideOf(value) !== 1 || value.range.min < 0 || this.assumed.has(value)) return false;
    const { op, args } = value;
    const isMultiple = (term: Value): boolean =>
      term.op === 'const' ? term.number % this.width === 0 : term.op === 'mul' && term.args.some(isMultiple);
    if (op === 'add') return args.some((arg) => this.isAligned(arg)) && args.some(isMultiple);
    return op === 'id' || op === 'rem' || op === 'and';
  }

  /** Whether an integer is within its type in every lane, active or not, with room for a strip's lanes after it. */
  neverWraps(value: Value): boolean {
    const range = this.rangeInAllLanes(value);
    return !!range && range.max + this.width * this.strideOf(value) <= I32_MAX;
  }

  private rangeInAllLanes(value: Value): Range | undefined {
    return isFloating(value) ? value.range : this.early.get(value);
  }

  private noteIfEarly(value: Value): void {
    const operands = value.args.map((arg) => this.rangeInAllLanes(arg));
    if (!operands.every((range) => range !== undefined)) return;
    const { op, type, args } = value;
    // A value's own range may rest on a test that some lanes fail.
    const exact = rangeOfOperation(new Value(op, type, args), operands);
    const quotient =
      op === 'div' && isInteger(type) ? rangeOfOperation(new Value('trunc', 'f64'), [exact]) : exact;
    const range = op === 'select' ? join(operands[1], operands[2]) : quotient;
    if (!isInteger(type) || wholeWithin(range, type === 'i32' ? I32_MIN : 0, I32_MAX))
      this.early.set(value, range);
  }

  private likelyStride(value: Value, [a, b, c]: Stride[]): Stride {
    const { op, args } = value;
    if (!isInteger(args.at(-1)!.type)) return VARYING;
    if (value.type === 'bool') return op === 'convert' ? VARYING : 0;
    if (!this.indexing.has(value)) return VARYING;
    const [left, right] = args.map((arg) => this.rangeInAllLanes(arg)!);
    const withinRow = a === 1 && b === 0 && left.min >= 0;
    switch (op) {
      case 'min':
      case 'max':
        return a === 0 ? b : b === 0 ? a : VARYING;
      case 'select':
        return a !== 0 ? VARYING : b === 0 ? c : c === 0 ? b : VARYING;
      case 'div':
      case 'rem':
        return withinRow && right.min >= SHORTEST_ROW ? Number(op === 'rem') : VARYING;
      case 'shr':
      case 'ushr':
        return withinRow && 2 ** right.min >= SHORTEST_ROW && right.max < 32 ? 0 : VARYING;
      case 'and': {
        const lowBits = right.min < right.max || (right.min & (right.min + 1)) === 0;
        return a === 1 && b === 0 && right.min >= SHORTEST_ROW - 1 && lowBits ? 1 : VARYING;
      }
      default:
        return VARYING;
    }
  }
}
