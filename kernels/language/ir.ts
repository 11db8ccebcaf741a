// The intermediate form: structured control flow over values that are assigned once.
//
// A value is visible after its definition in its own region and in the regions nested there. It leaves a
// construct only as an argument of a jump. Constants, inputs and ids stand in no region and are visible
// everywhere. The front end makes every value a JavaScript number; `narrow` then gives each its machine type.
import type { NumberArray } from '../../system/typed-array.ts';
import type { Element } from '../elements.ts';
import type { ReduceOp } from '../kernel.ts';
import { ANY_NUMBER, exactly, I32_MAX, I32_MIN, U32_MAX, type Range } from './range.ts';
import type { Site } from './source.ts';

export type Type = 'bool' | 'i32' | 'u32' | 'f32' | 'f64';

/** How the floats of each width are laid out. */
export const FORMATS = {
  f32: { bits: 32, fraction: 23, bias: 127 },
  f64: { bits: 64, fraction: 52, bias: 1023 },
};

/**
 * Operations without effects. Operands have the result's type, except where noted. None may trap, whatever
 * its operands: a back end may run one where the source would not.
 */
export type PureOp =
  | 'add'
  | 'sub'
  | 'mul'
  /** Of integers, `div` truncates and `rem` takes the dividend's sign; the divisor is positive. */
  | 'div'
  | 'rem'
  | 'neg'
  | 'abs'
  /** As `Math.min` and `Math.max`. */
  | 'min'
  | 'max'
  | 'sqrt'
  | 'floor'
  | 'ceil'
  | 'trunc'
  /** Rounds to the nearest whole number, and ties to the even one. */
  | 'nearest'
  /** 2 to the power of a whole float, which is within the exponents of normal floats. */
  | 'pow2'
  /** The floor of the base-2 logarithm of a positive normal float. */
  | 'exponent'
  /** Bitwise, or logical on `bool`. */
  | 'and'
  | 'or'
  | 'xor'
  | 'not'
  /** Shifts take the count modulo 32, and operands of either integer type. */
  | 'shl'
  | 'shr'
  | 'ushr'
  | 'clz'
  /** Comparisons take two operands of one numeric type. */
  | 'eq'
  | 'ne'
  | 'lt'
  | 'le'
  /** (bool, then, otherwise) */
  | 'select'
  /** From any type, as JavaScript does it: `x | 0`, `x >>> 0`, `Math.fround(x)`, `Number(x)` or `Boolean(x)`. */
  | 'convert'
  /** Only before `narrow`: `Math.imul`, and the function `name` of the math library. */
  | 'imul'
  | 'math';

export type Op =
  | PureOp
  | 'const'
  /** Entry `number` of the launch's inputs. */
  | 'input'
  /** The id `name` of the work-item. */
  | 'id'
  /** A value that a label receives. */
  | 'phi'
  /** (index), where an index has any numeric type and is at fault unless it is whole and within the array. */
  | 'load'
  /** (index, value), where the value has the element's type and is clamped already if it must be. */
  | 'store'
  /**
   * (index, ...operands): the indivisible change `name`, an `UpdateOp`, which gives the old element. `add` works in
   * the type of its operand, which may differ from the element's, and stores the sum as JavaScript does.
   */
  | 'update'
  /** Fills a private array with zeros. */
  | 'clear'
  | 'barrier'
  /** (id, role, producers, consumers), as f64. A role is the sum of `PRODUCER` and `CONSUMER`. */
  | 'signal'
  /** (id), as f64. */
  | 'wait'
  /** (value, lane). It is a fault unless that lane of the sub-group runs this too. A lane is typed as an index. */
  | 'shuffle'
  /** (value), by the operator `name`, a `Combiner`, over the lanes of the sub-group that run this. */
  | 'reduce'
  | 'scan'
  /** (value): the work-item's term of the launch's reduction. All results have one type, f64 for a sum or product. */
  | 'result'
  /** A fault: the work-item ends without a result. */
  | 'noResult';

export type UpdateOp = 'add' | 'and' | 'or' | 'xor' | 'exchange' | 'compareExchange' | 'load';
export type Combiner = 'add' | 'mul' | 'min' | 'max' | 'and' | 'or' | 'xor';

export function combinerOf(op: ReduceOp): Combiner {
  return op === 'sum' ? 'add' : op === 'product' ? 'mul' : op === 'all' ? 'and' : op === 'any' ? 'or' : op;
}

/** The value that changes nothing when it is combined with another. */
export function identityOf(combiner: Combiner, type: Type): number {
  if (combiner === 'min') return type === 'i32' ? I32_MAX : type === 'u32' ? U32_MAX : Infinity;
  if (combiner === 'max') return type === 'i32' ? I32_MIN : type === 'u32' ? 0 : -Infinity;
  if (combiner === 'and') return type === 'bool' ? 1 : -1;
  return combiner === 'mul' ? 1 : combiner === 'add' && isFloat(type) ? -0 : 0;
}

export type Axis = 'X' | 'Y' | 'Z';
/** A launch with work-groups has the group ids and the linear local id, and any other has the global ones. */
export type IdName = `${'global' | 'group'}${Axis}` | 'localId';
export type Triple = [number, number, number];

/** Before `narrow`, the `number` of an update whose sum the source rounds to f32. */
export const ADDS_IN_F32 = 1;

export const PRODUCER = 1;
export const CONSUMER = 2;

/** The launch's inputs: the range along each axis, then each argument's value or, for an array, its length. */
export const FIRST_ARGUMENT_INPUT = 3;

export interface KernelArray {
  readonly name: string;
  readonly element: Element;
  readonly space: 'global' | 'local' | 'private';
  /** A constant, or an input for a global argument. */
  readonly length: Value;
  /** For a global array, its place among the launch's arrays: first the arguments, then the tables. */
  readonly slot: number;
  /** The contents of an array from `uses`. */
  readonly table?: NumberArray;
  read: boolean;
  written: boolean;
}

export class Value {
  readonly kind = 'value';
  readonly op: Op;
  /** Before `narrow`: the type that the source asks for, which is f64 for any plain number. */
  readonly type: Type;
  readonly args: Value[];
  /** What the value can be in a work-item that reaches it. */
  range: Range = ANY_NUMBER;
  number = 0;
  name = '';
  array: KernelArray | undefined = undefined;
  /** Whether an index still needs its check. */
  checked = true;
  /** Where the source asks for something that can be at fault. */
  site: Site | undefined = undefined;

  constructor(op: Op, type: Type, args: Value[] = []) {
    this.op = op;
    this.type = type;
    this.args = args;
  }

  /** The same operation on other operands. */
  copy(args: Value[], type = this.type): Value {
    const copy = new Value(this.op, type, args);
    copy.range = this.range;
    copy.number = this.number;
    copy.name = this.name;
    copy.array = this.array;
    copy.checked = this.checked;
    copy.site = this.site;
    return copy;
  }
}

/** A place that jumps lead to, and the values that they bring. */
export interface Label {
  values: Value[];
}

export interface Jump {
  readonly label: Label;
  readonly args: Value[];
}

export interface Region {
  body: Statement[];
  /** Absent when control never reaches the end of the body. */
  exit?: Jump;
}

export interface Block {
  readonly kind: 'block';
  readonly body: Region;
  readonly end: Label;
}

export interface If {
  readonly kind: 'if';
  readonly test: Value;
  readonly whenTrue: Region;
  readonly whenFalse: Region;
  readonly end: Label;
}

/** Only the exit of `body` itself jumps to `head`. */
export interface Loop {
  readonly kind: 'loop';
  readonly head: Label;
  readonly initial: Value[];
  readonly body: Region;
  readonly end: Label;
  readonly site: Site;
}

export type Construct = Block | If | Loop;
export type Statement = Value | Construct;

/** A kernel, specialised for a kind of launch. */
export interface Program {
  /** Control leaves the block when the work-item is done. */
  readonly main: Block;
  readonly arrays: KernelArray[];
  /** The shape of a work-group, if there are any. A flat program's groups may reach past the range. */
  readonly local: Triple | undefined;
  /** Whether the range is to be run as one row, whatever its shape. */
  readonly flat: boolean;
  /** Whether an array that is written may overlap another. */
  readonly aliased: boolean;
  readonly reduction: ReduceOp | undefined;
  /** Where the kernel starts. */
  readonly site: Site;
}

export function constant(number: number, type: Type = 'f64'): Value {
  const value = new Value('const', type);
  value.number = number;
  value.range = exactly(number, type === 'bool');
  return value;
}

export function volumeOf([x, y, z]: Triple): number {
  return x * y * z;
}

export function isFloat(type: Type): boolean {
  return type === 'f32' || type === 'f64';
}

export function isInteger(type: Type): boolean {
  return type === 'i32' || type === 'u32';
}

/** Whether the value stands in no region. */
export function isFloating({ op }: Value): boolean {
  return op === 'const' || op === 'input' || op === 'id';
}

const SYNCHRONISING = new Set<Op>(['barrier', 'signal', 'wait']);
const ACROSS_LANES = new Set<Op>(['shuffle', 'reduce', 'scan']);
const OTHER_EFFECTS = new Set<Op>(['load', 'store', 'update', 'clear', 'result', 'noResult']);

export function synchronises({ op }: Value): boolean {
  return SYNCHRONISING.has(op);
}

export function crossesLanes({ op }: Value): boolean {
  return ACROSS_LANES.has(op);
}

export function isPure(statement: Statement): statement is Value & { op: PureOp } {
  if (statement.kind !== 'value') return false;
  return !OTHER_EFFECTS.has(statement.op) && !synchronises(statement) && !crossesLanes(statement);
}

export function regionsOf(construct: Construct): Region[] {
  return construct.kind === 'if' ? [construct.whenTrue, construct.whenFalse] : [construct.body];
}

/** Visits a statement and all within it, in program order. */
export function walk(statement: Statement, visit: (statement: Statement) => void): void {
  visit(statement);
  if (statement.kind === 'value') return;
  for (const region of regionsOf(statement)) for (const inner of region.body) walk(inner, visit);
}

export function contains(statement: Statement, test: (value: Value) => boolean): boolean {
  if (statement.kind === 'value') return test(statement);
  return regionsOf(statement).some((region) => region.body.some((inner) => contains(inner, test)));
}

/** Every jump within a construct, counting the entry to a loop as one. */
export function jumpsIn(construct: Construct): Jump[] {
  const jumps: Jump[] = [];
  walk(construct, (statement) => {
    if (statement.kind === 'value') return;
    if (statement.kind === 'loop') jumps.push({ label: statement.head, args: statement.initial });
    for (const { exit } of regionsOf(statement)) if (exit) jumps.push(exit);
  });
  return jumps;
}

/** Whether a jump within a construct leads past its end. */
export function mayLeave(construct: Construct): boolean {
  const own = new Set<Label>();
  walk(construct, (inner) => {
    if (inner.kind !== 'value') own.add(inner.end);
    if (inner.kind === 'loop') own.add(inner.head);
  });
  return jumpsIn(construct).some(({ label }) => !own.has(label));
}

/** What each phi within a construct can receive. */
export function incomingValues(construct: Construct): Map<Value, Value[]> {
  const incoming = new Map<Value, Value[]>();
  for (const { label, args } of jumpsIn(construct)) {
    label.values.forEach((phi, at) => {
      if (!incoming.get(phi)?.push(args[at])) incoming.set(phi, [args[at]]);
    });
  }
  return incoming;
}

/** The values that an effect or a branch depends on. */
export function usedValues(main: Block): Set<Value> {
  const incoming = incomingValues(main);
  const used = new Set<Value>();
  walk(main, (statement) => {
    if (statement.kind === 'if') used.add(statement.test);
    else if (statement.kind === 'value' && !isPure(statement))
      for (const arg of statement.args) used.add(arg);
  });
  for (const value of used) for (const source of incoming.get(value) ?? value.args) used.add(source);
  return used;
}

export function isEmpty(region: Region, end: Label): boolean {
  return region.body.length === 0 && region.exit?.label === end;
}

/** The type of the terms of a reduction. */
export function resultType({ main }: Program): Type {
  let type: Type = 'i32';
  walk(main, (statement) => {
    if (statement.kind === 'value' && statement.op === 'result') type = statement.args[0].type;
  });
  return type;
}
