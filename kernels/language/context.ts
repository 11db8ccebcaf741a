// The state of one pass over a kernel's syntax, with its scopes and errors.
import type * as Syntax from 'acorn';
import type { NumberArray } from '../../system/typed-array.ts';
import { elementNamed, elementOf, FLOAT64, type Element } from '../elements.ts';
import { Kernel, type AnyFunction } from '../kernel.ts';
import { INTRINSICS } from '../library/intrinsics.ts';
import { Builder, type Facts, type Target } from './builder.ts';
import { errorAt } from './errors.ts';
import { constant, CONSUMER, PRODUCER, Value, type KernelArray, type Op, type Type } from './ir.ts';
import {
  describe,
  literal,
  lookUp,
  scalar,
  UNDEFINED,
  Width,
  type Frame,
  type Operand,
  type Scalar,
  type Scope,
  type Variable,
} from './operands.ts';
import type { Signature } from './signature.ts';
import { sourceOfHelper, type Site } from './source.ts';

/** What earlier passes over the kernel have found. */
export interface Findings {
  readonly facts: Facts;
  /** Inputs whose present value is compiled in, so that a short loop can be unrolled. */
  readonly pinned: Set<number>;
  /** Whether the kernel asks about groups although the launch names none. */
  impliesGroups: boolean;
  /** The loops that cannot be unrolled after all, and the private arrays that must be in memory. */
  readonly ruledOut: Set<string>;
}

/** A statement that `break` or `continue` can name. */
export interface Breakable {
  readonly labels: string[];
  /** Whether a `break` without a label ends it. */
  readonly plain: boolean;
  readonly end: Target;
  readonly next?: Target;
}

const ROLES = new Map([
  ['producer', PRODUCER],
  ['consumer', CONSUMER],
  ['both', PRODUCER + CONSUMER],
]);

/** The copy of each array in `uses`, which is read once. */
const tables = new WeakMap<object, WeakMap<object, NumberArray>>();

export class Context {
  readonly builder: Builder;
  readonly signature: Signature;
  readonly findings: Findings;
  /** The inputs of the launch at hand, of which the program may rely on the pinned ones. */
  readonly inputs: ArrayLike<number>;
  readonly mayPin: boolean;
  readonly arrays: KernelArray[] = [];
  frame: Frame;
  scope: Scope | undefined = undefined;
  breakables: Breakable[] = [];
  /** Ends the current function with a value. */
  leave: (operand: Operand, node: Syntax.Node) => void = () => {};
  /** How many copies the loops around this point make of it. */
  copies = 1;
  private readonly floating = new Map<string, Value>();

  constructor(
    frame: Frame,
    signature: Signature,
    findings: Findings,
    inputs: ArrayLike<number>,
    mayPin: boolean,
  ) {
    this.builder = new Builder(findings.facts);
    this.frame = frame;
    this.signature = signature;
    this.findings = findings;
    this.inputs = inputs;
    this.mayPin = mayPin;
  }

  site(node: Syntax.Node): Site {
    return { source: this.frame.source, position: node.start, caller: this.frame.call };
  }

  fail(node: Syntax.Node, problem: string, Kind: ErrorConstructor = TypeError): never {
    throw errorAt(this.site(node), problem, Kind);
  }

  unsupported(node: Syntax.Node, what: string): never {
    this.fail(node, `${what} is not in the kernel language`, SyntaxError);
  }

  /** A name for something in the source that is the same at each pass. */
  key(node: Syntax.Node): string {
    return `${this.frame.path}/${node.start}-${node.end}`;
  }

  ruleOut(key: string): void {
    this.findings.ruledOut.add(key);
    this.builder.stale = true;
  }

  /** The width of a float of that type. Widths mean nothing at full precision. */
  widthOf(type: Type): number {
    return this.signature.precision === 'f32' && (type === 'f32' || type === 'f64')
      ? Width[type]
      : Width.adapts;
  }

  input(index: number): Value {
    return this.findings.pinned.has(index)
      ? constant(this.inputs[index])
      : this.floatingValue('input', '', index);
  }

  floatingValue(op: 'input' | 'id', name: string, number = 0): Value {
    let value = this.floating.get(name + number);
    if (!value)
      this.floating.set(name + number, (value = Object.assign(new Value(op, 'f64'), { name, number })));
    return value;
  }

  effect(op: Op, args: Value[], node: Syntax.Node, array?: KernelArray, type: Type = 'f64'): Value {
    const value = new Value(op, type, args);
    value.site = this.site(node);
    value.array = array;
    return this.builder.add(value);
  }

  array(
    name: string,
    element: Element,
    space: KernelArray['space'],
    length: Value,
    table?: NumberArray,
  ): KernelArray {
    const slot = space === 'global' ? this.arrays.filter((array) => array.space === space).length : -1;
    const array = { name, element, space, length, slot, table, read: false, written: false };
    this.arrays.push(array);
    return array;
  }

  arrayOperand(array: KernelArray): Operand {
    return { kind: 'array', array, width: this.widthOf(array.element.type) };
  }

  inScope<T>(build: () => T): T {
    const { scope, builder } = this;
    const slots = builder.state.length;
    this.scope = { variables: new Map(), parent: scope };
    const result = build();
    this.scope = scope;
    builder.state.length = slots;
    return result;
  }

  declare(name: string, node: Syntax.Node, isConstant: boolean): Variable {
    const variable = this.builder.declare(`${this.key(node)}:${name}`, isConstant);
    this.scope!.variables.set(name, variable);
    return variable;
  }

  variable(node: Syntax.Identifier): Variable | undefined {
    const variable = lookUp(this.scope, node.name);
    if (variable && !this.isLive(variable)) this.unsupported(node, 'a function that outlives its variables');
    return variable;
  }

  isLive(variable: Variable): boolean {
    return variable.slot < this.builder.state.length && this.builder.variables[variable.slot] === variable;
  }

  /** A number or boolean, where nothing else will do. */
  number(operand: Operand, node: Syntax.Node): Scalar {
    if (operand.kind === 'scalar' && operand.tag !== 'role') return operand;
    this.fail(node, `a number is needed here, not ${describe(operand)}`);
  }

  /** Whether only the running kernel could tell if this is `undefined`, which it holds as NaN. */
  mayBeUnset(operand: Operand): boolean {
    return (
      operand.kind === 'scalar' && operand !== UNDEFINED && this.builder.maybeUndefined.has(operand.value)
    );
  }

  string(text: string): Operand {
    return ROLES.has(text) ? scalar(constant(ROLES.get(text)!), 'role') : { kind: 'string', text };
  }

  /** What an outer value stands for. */
  outer(value: unknown, name: string, node: Syntax.Node): Operand {
    if (typeof value === 'number' || typeof value === 'boolean') return literal(value);
    if (typeof value === 'string') return this.string(value);
    if (value === Math) return { kind: 'builtin', path: 'Math' };
    if (typeof value === 'function') return this.outerFunction(value as AnyFunction);
    if (value instanceof Kernel) this.fail(node, `${name} is a kernel: make it with helper() to call it`);
    if (elementOf(value) || (Array.isArray(value) && value.every((entry) => typeof entry === 'number'))) {
      return this.table(value as NumberArray | number[], name);
    }
    if (typeof value === 'object' && value && !ArrayBuffer.isView(value))
      return { kind: 'object', object: value };
    this.fail(node, `${name} is ${value === undefined ? 'undefined' : 'not a value that a kernel can use'}`);
  }

  private outerFunction(fn: AnyFunction): Operand {
    if (Reflect.get(Math, fn.name) === fn) return { kind: 'builtin', path: `Math.${fn.name}` };
    const intrinsic = Object.entries(INTRINSICS).find(([, known]) => known === fn);
    if (intrinsic) return { kind: 'builtin', path: intrinsic[0] };
    const element = elementNamed(fn.name);
    if (element) return { kind: 'class', element };
    const source = sourceOfHelper(fn);
    return { kind: 'function', source, node: source.node, scope: undefined };
  }

  private table(values: NumberArray | number[], name: string): Operand {
    let root = this.frame;
    while (root.parent) root = root.parent;
    if (!tables.has(root.source)) tables.set(root.source, new WeakMap());
    const copies = tables.get(root.source)!;
    const element = elementOf(values) ?? FLOAT64;
    let table = copies.get(values);
    if (!table) {
      copies.set(values, (table = new element.Type(values.length)));
      table.set(values);
    }
    const array =
      this.arrays.find((known) => known.table === table) ??
      this.array(name, element, 'global', constant(table.length), table);
    return Array.isArray(values) ? { kind: 'array', array, width: Width.adapts } : this.arrayOperand(array);
  }
}
