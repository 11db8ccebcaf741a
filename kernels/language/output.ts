// Collects typed statements, sharing repeated operations and simplifying as it goes.
import { convertNumber } from './fold.ts';
import {
  constant,
  isEmpty,
  isFloat,
  isInteger,
  isPure,
  jumpsIn,
  Value,
  type Construct,
  type If,
  type KernelArray,
  type Label,
  type Op,
  type Region,
  type Type,
} from './ir.ts';
import { ANY_BOOLEAN, convertedRange, join, type Range } from './range.ts';

/** The most work that is done needlessly so as to save a branch. */
const SPECULATION = 16;
const COSTS: Partial<Record<Op, number>> = { div: 6, rem: 8, sqrt: 6 };

export class Output {
  readonly arrays: KernelArray[];
  region: Region = { body: [] };
  private readonly constants = new Map<string, Value>();
  /** The operations that are visible here, by their first operand. */
  private readonly visible = new Map<Value, Value[]>();
  private readonly history: Value[] = [];

  constructor(arrays: KernelArray[]) {
    this.arrays = arrays;
  }

  /** The program's own array for a table, which may be one of the library's. */
  table(array: KernelArray): KernelArray {
    let own = this.arrays.find(({ table }) => table === array.table);
    const slot = this.arrays.filter(({ space }) => space === 'global').length;
    if (!own) this.arrays.push((own = { ...array, slot }));
    return own;
  }

  constant(number: number, type: Type): Value {
    const converted = convertNumber(number, type);
    const key = Object.is(converted, -0) ? `-${type}` : `${converted}${type}`;
    let value = this.constants.get(key);
    if (!value) this.constants.set(key, (value = constant(converted, type)));
    return value;
  }

  add(value: Value): Value {
    this.region.body.push(value);
    return value;
  }

  /** Adds a value that depends on its operands alone, unless an equal one is visible. */
  share(value: Value): Value {
    const { op, type, args, array } = value;
    const peers = this.visible.get(args[0]) ?? [];
    const twin = peers.find(
      (peer) =>
        peer.op === op &&
        peer.type === type &&
        peer.array === array &&
        peer.args.every((arg, at) => arg === args[at]),
    );
    if (twin) return twin;
    peers.push(value);
    this.visible.set(args[0], peers);
    this.history.push(args[0]);
    return this.add(value);
  }

  pure(op: Op, type: Type, args: Value[], range: Range): Value {
    const simpler = isFloat(type) ? undefined : this.simplify(op, type, args);
    if (simpler) return simpler;
    const value = new Value(op, type, args);
    value.range = range;
    return this.share(value);
  }

  private simplify(op: Op, type: Type, [a, b]: Value[]): Value | undefined {
    const is = (value: Value, number: number): boolean => value.op === 'const' && value.number === number;
    if (op === 'not' && a.op === 'not') return a.args[0];
    if (op === 'not' && (a.op === 'lt' || a.op === 'le') && isInteger(a.args[0].type)) {
      return this.pure(a.op === 'lt' ? 'le' : 'lt', 'bool', a.args.toReversed(), ANY_BOOLEAN);
    }
    const neutral = op === 'mul' || op === 'div' || (op === 'and' && type === 'bool') ? 1 : 0;
    const commutes =
      op === 'add' || op === 'mul' || op === 'or' || op === 'xor' || (op === 'and' && type === 'bool');
    if (commutes && is(a, neutral)) return b;
    if (commutes || op === 'sub' || op === 'div' || op === 'shl' || op === 'shr' || op === 'ushr') {
      if (is(b, neutral)) return this.coerce(a, type);
    }
    return undefined;
  }

  coerce(value: Value, type: Type): Value {
    if (value.type === type) return value;
    if (value.op === 'const') return this.constant(value.number, type);
    if (value.op === 'convert') {
      const [source] = value.args;
      const lossless =
        value.type === 'f64' || source.type === 'bool' || (value.type === 'f32' && source.range.single);
      const sameBits = isInteger(value.type) && isInteger(type);
      if (lossless || sameBits) return this.coerce(source, type);
    }
    return this.pure('convert', type, [value], convertedRange(type, value.range));
  }

  select(test: Value, a: Value, b: Value): Value {
    if (a === b) return a;
    if (test.op === 'not') return this.select(test.args[0], b, a);
    if (a.type === 'bool') {
      const is = (value: Value, number: number): boolean =>
        value === test || value === this.constant(number, 'bool');
      if (is(b, 0)) return this.pure('and', 'bool', [test, a], ANY_BOOLEAN);
      if (is(a, 1)) return this.pure('or', 'bool', [test, b], ANY_BOOLEAN);
    }
    return this.pure('select', a.type, [test, a, b], join(a.range, b.range));
  }

  /** Builds a region, whose values are visible only within it. */
  nested(build: () => void): Region {
    const outer = this.region;
    const { length } = this.history;
    const region = (this.region = { body: [] });
    build();
    while (this.history.length > length) this.visible.get(this.history.pop()!)!.pop();
    this.region = outer;
    return region;
  }

  /** Adds a construct in its simplest form. Gives the values at its end, unless control never gets there. */
  construct(construct: Construct): Value[] | undefined {
    const { end } = construct;
    const arrivals = jumpsIn(construct).filter(({ label }) => label === end);
    const [only] = arrivals.length === 1 ? arrivals : [];
    if (construct.kind === 'block' && only && only === construct.body.exit)
      return this.inline(construct.body);
    if (construct.kind === 'if' && only) {
      const { test, whenTrue, whenFalse } = construct;
      if (only === whenFalse.exit) return this.guard(test, whenTrue, whenFalse);
      if (only === whenTrue.exit)
        return this.guard(this.pure('not', 'bool', [test], ANY_BOOLEAN), whenFalse, whenTrue);
    }
    const region = construct.kind === 'block' ? construct.body : { body: [construct] };
    if (construct.kind !== 'loop' && costOfChoosing(region, end) <= SPECULATION)
      return this.choose(region, end);
    this.region.body.push(construct);
    return arrivals.length > 0 ? end.values : undefined;
  }

  private inline({ body, exit }: Region): Value[] {
    for (const statement of body) this.region.body.push(statement);
    return exit!.args;
  }

  /** An `if` of which one branch leaves for good is followed by the other branch. */
  private guard(test: Value, leaving: Region, staying: Region): Value[] {
    const end: Label = { values: [] };
    const whenFalse = { body: [], exit: { label: end, args: [] } };
    this.region.body.push({ kind: 'if', test, whenTrue: leaving, whenFalse, end });
    return this.inline(staying);
  }

  /** Runs all paths of a region, and selects among what they bring to `end`. */
  private choose({ body, exit }: Region, end: Label, from = 0): Value[] {
    for (let at = from; at < body.length; at++) {
      const statement = body[at] as Value | If;
      if (statement.kind === 'value') {
        this.add(statement);
        continue;
      }
      const taken = this.choose(statement.whenTrue, end);
      const others =
        statement.end === end
          ? this.choose(statement.whenFalse, end)
          : this.choose({ body, exit }, end, at + 1);
      return taken.map((value, slot) => this.select(statement.test, value, others[slot]));
    }
    return exit!.args;
  }
}

/** Whether an `if` only sends some work-items elsewhere, and does nothing for the others. */
export function isGuard({ whenTrue, whenFalse, end }: If): boolean {
  return (
    isEmpty(whenFalse, end) &&
    end.values.length === 0 &&
    !jumpsIn({ kind: 'block', body: whenTrue, end }).some(({ label }) => label === end)
  );
}

/** The work of all paths through a region, if they are pure and all lead straight to `end`. */
function costOfChoosing({ body, exit }: Region, end: Label): number {
  let cost = 0;
  for (const statement of body) {
    if (statement.kind === 'value') cost += isPure(statement) ? (COSTS[statement.op] ?? 1) : Infinity;
    else if (statement.kind !== 'if') return Infinity;
    else if (statement.end === end)
      return costOfChoosing(statement.whenTrue, end) + costOfChoosing(statement.whenFalse, end);
    else cost += isGuard(statement) ? costOfChoosing(statement.whenTrue, end) : Infinity;
    if (cost > SPECULATION) return Infinity;
  }
  return exit?.label === end ? cost : Infinity;
}
