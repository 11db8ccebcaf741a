// Finds how much of each value its users look at, and from that the type in which to compute it.
import {
  ADDS_IN_F32,
  incomingValues,
  isPure,
  regionsOf,
  type Block,
  type Region,
  type Type,
  type Value,
} from './ir.ts';
import { I32_MAX, I32_MIN, isConstant, U32_MAX, wholeWithin, type Range } from './range.ts';
import type { Ranges } from './ranges.ts';

/** The ways in which a value is used. A value with none is dead. */
const Use = {
  /** As `x | 0`. */
  lowBits: 1,
  /** As `x + 0`, which does not tell −0 from 0. */
  unsignedZero: 2,
  /** As `Math.fround(x)`. */
  rounded: 4,
  exact: 8,
} as const;

const SIGN_OF_ZERO = Use.rounded | Use.exact;
const EXACT = Number.MAX_SAFE_INTEGER;

export type IntegerType = 'i32' | 'u32';

export function integerTypeFor(...ranges: Range[]): IntegerType | undefined {
  if (ranges.every((r) => wholeWithin(r, I32_MIN, I32_MAX))) return 'i32';
  return ranges.every((r) => wholeWithin(r, 0, U32_MAX)) ? 'u32' : undefined;
}

export class Demands {
  private readonly uses = new Map<Value, number>();
  private readonly pending: Value[] = [];
  private readonly ranges: Ranges;
  private readonly incoming: Map<Value, Value[]>;

  constructor(main: Block, ranges: Ranges) {
    this.ranges = ranges;
    this.incoming = incomingValues(main);
    for (const result of main.end.values) this.demand(result, Use.exact);
    this.seed(main.body);
    for (let value = this.pending.pop(); value; value = this.pending.pop()) this.propagate(value);
  }

  isUsed(value: Value): boolean {
    return this.uses.has(value);
  }

  needsSignOfZero(value: Value): boolean {
    return (this.uses.get(value)! & SIGN_OF_ZERO) !== 0;
  }

  /** The type in which to keep a value that is only passed on: a phi, a choice or an input. */
  storageType(value: Value): Type {
    if (value.range.boolean) return 'bool';
    return (
      this.fittingInteger(value) ?? (this.onlyLowBits(value) ? 'i32' : value.range.single ? 'f32' : 'f64')
    );
  }

  /** The integer type in which an operation can work on the low 32 bits of its operands, if there is one. */
  integerType(value: Value): IntegerType | undefined {
    const [a, b] = this.ranges.operands.get(value) ?? [];
    if (value.type === 'f32' && value.op !== 'trunc' && value.op !== 'floor') return undefined;
    switch (value.op) {
      case 'add':
      case 'sub':
      case 'mul':
      case 'neg': {
        const wraps = this.onlyLowBits(value) && wholeWithin(value.range, -EXACT, EXACT);
        return this.fittingInteger(value) ?? (wraps ? 'i32' : undefined);
      }
      case 'floor':
      case 'trunc':
        if (value.op === 'floor' && a.min < 0) return undefined;
        return this.fittingInteger(value) ?? (this.onlyLowBits(value) ? 'i32' : undefined);
      case 'div':
        return this.onlyLowBits(value) && b.min > 0 ? integerTypeFor(a, b) : undefined;
      case 'rem':
        return this.fittingInteger(value) && b.min > 0 ? integerTypeFor(a, b) : undefined;
      default:
        return undefined;
    }
  }

  /** Whether `+`, `-`, `*`, `/` or a square root gives the same in f32, because the result is rounded to that. */
  roundsOnce(value: Value): boolean {
    return this.uses.get(value) === Use.rounded && this.ranges.operands.get(value)!.every((r) => r.single);
  }

  /** The type in which an update adds. */
  additionType(update: Value): Type {
    const { type, clamped } = update.array!.element;
    const term = this.ranges.operands.get(update)![1];
    if (update.number === ADDS_IN_F32 || (type === 'f32' && term.single)) return 'f32';
    const wraps = (type === 'i32' || type === 'u32') && !clamped && wholeWithin(term, -EXACT / 2, EXACT / 2);
    return wraps ? type : 'f64';
  }

  private onlyLowBits(value: Value): boolean {
    return this.uses.get(value) === Use.lowBits;
  }

  private fittingInteger(value: Value): IntegerType | undefined {
    return value.range.minusZero && this.needsSignOfZero(value) ? undefined : integerTypeFor(value.range);
  }

  private demand(value: Value, use: number): void {
    const before = this.uses.get(value) ?? 0;
    if ((before | use) === before) return;
    this.uses.set(value, before | use);
    this.pending.push(value);
  }

  private seed(region: Region): void {
    if (!this.ranges.reached.has(region)) return;
    for (const statement of region.body) {
      if (statement.kind !== 'value') {
        if (statement.kind === 'if') this.demand(statement.test, Use.unsignedZero);
        regionsOf(statement).forEach((inner) => this.seed(inner));
      } else if (!isPure(statement) && this.ranges.operands.has(statement)) {
        statement.args.forEach((arg, at) => this.demand(arg, this.useByEffect(statement, at)));
      }
    }
  }

  private useByEffect(effect: Value, at: number): number {
    const element = effect.array?.element;
    if (!element) return effect.op === 'shuffle' && at === 1 ? Use.unsignedZero : Use.exact;
    if (at === 0 || element.clamped) return Use.unsignedZero;
    const type = effect.op === 'update' && effect.name === 'add' ? this.additionType(effect) : element.type;
    return useAs(type);
  }

  private propagate(value: Value): void {
    if (isConstant(value.range)) return;
    const use = this.uses.get(value)!;
    for (const source of this.incoming.get(value) ?? []) this.demand(source, use);
    // An operation that control cannot reach has no ranges.
    if (!isPure(value) || !this.ranges.operands.has(value)) return;
    value.args.forEach((arg, at) => this.demand(arg, this.useByOperation(value, at, use)));
  }

  private useByOperation(value: Value, at: number, use: number): number {
    if (this.integerType(value)) return Use.lowBits;
    const likewise = use & SIGN_OF_ZERO ? Use.exact : Use.unsignedZero;
    switch (value.op) {
      case 'convert':
        return useAs(value.type);
      case 'select':
        return at === 0 ? Use.unsignedZero : use;
      case 'add':
        return this.ranges.operands.get(value)![1 - at].minusZero ? likewise : Use.unsignedZero;
      case 'div':
        return at === 0 ? likewise : Use.exact;
      case 'rem':
        return at === 0 ? likewise : Use.unsignedZero;
      case 'abs':
        return Use.unsignedZero;
      case 'math':
        return Use.exact;
      default:
        // Comparisons and bitwise operations go by their type, and floats pass on what is asked of them.
        return value.type === 'f32' || value.type === 'f64' ? likewise : useAs(value.type);
    }
  }
}

function useAs(type: Type): number {
  return type === 'bool'
    ? Use.unsignedZero
    : type === 'f32'
      ? Use.rounded
      : type === 'f64'
        ? Use.exact
        : Use.lowBits;
}
