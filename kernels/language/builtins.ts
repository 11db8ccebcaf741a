// Translates what the language provides: `Math`, `Atomics`, `Number` and the calls on `item`.
import type * as Syntax from 'acorn';
import { REDUCE_OPS, type ReduceOp } from '../kernel.ts';
import { INTRINSICS } from '../library/intrinsics.ts';
import { mathFunction } from '../library/math.ts';
import type { Context } from './context.ts';
import { combinerOf, constant, type Op, type UpdateOp, type Value } from './ir.ts';
import { itemProperty, needGroups } from './item.ts';
import { update } from './memory.ts';
import { describe, literal, scalar, UNDEFINED, Width, type Operand, type Scalar } from './operands.ts';
import { arithmetic, bitwise, choose, compare, floatType, power, toNumber } from './operators.ts';

type Call = Syntax.CallExpression;
type Numeric = (context: Context, ...args: Scalar[]) => Scalar;

const direct =
  (op: Op): Numeric =>
  (context, x) =>
    arithmetic(context, op, [x]);

const both = ({ builder }: Context, a: Scalar, b: Scalar): Scalar =>
  scalar(builder.pure('and', 'bool', [a.value, b.value]), 'boolean');

const isFinite: Numeric = (context, x) =>
  compare(context, 'lt', [arithmetic(context, 'abs', [x]), literal(Infinity)]);
const isNaN: Numeric = (context, x) => compare(context, 'ne', [x, x]);
const isInteger: Numeric = (context, x) =>
  both(context, isFinite(context, x), compare(context, 'eq', [arithmetic(context, 'floor', [x]), x]));

/** The functions on `Number` are false of anything but a number. */
const ofNumbers =
  (check: Numeric): Numeric =>
  (context, x) =>
    x.tag === 'boolean' || x.tag === 'undefined' ? literal(false) : check(context, x);

/** Functions of one or two numbers. */
const FIXED: Record<string, Numeric> = {
  'Math.abs': direct('abs'),
  'Math.sqrt': direct('sqrt'),
  'Math.floor': direct('floor'),
  'Math.ceil': direct('ceil'),
  'Math.trunc': direct('trunc'),
  'Math.pow': power,
  'Math.imul': (context, a, b) => bitwise(context, 'imul', [a, b]),
  'Math.clz32': (context, x) => bitwise(context, 'clz', [x]),
  'Math.fround': (context, x) =>
    scalar(context.builder.convert(x.value, 'f32'), 'number', context.widthOf('f32')),
  'Math.round'(context, x) {
    const up = arithmetic(context, 'ceil', [x]);
    const tooFar = compare(context, 'lt', [x, arithmetic(context, 'sub', [up, literal(0.5)])]);
    return arithmetic(context, 'sub', [up, toNumber(tooFar)]);
  },
  'Math.sign'(context, x) {
    const unlessPositive = choose(context, compare(context, 'lt', [x, literal(0)]), literal(-1), x);
    return choose(context, compare(context, 'lt', [literal(0), x]), literal(1), unlessPositive);
  },
  Number: (context, x) => scalar(toNumber(x).value, 'number', context.widthOf('f64')),
  Boolean: (context, x) => scalar(context.builder.convert(x.value, 'bool'), 'boolean'),
  isNaN,
  isFinite,
  'Number.isNaN': ofNumbers(isNaN),
  'Number.isFinite': ofNumbers(isFinite),
  'Number.isInteger': ofNumbers(isInteger),
};

/** Functions of any number of arguments: the result for none, and the step that takes in one more. */
const FOLDED: Record<string, [number, Numeric]> = {
  'Math.min': [Infinity, (context, a, b) => arithmetic(context, 'min', [a, b])],
  'Math.max': [-Infinity, (context, a, b) => arithmetic(context, 'max', [a, b])],
  'Math.hypot': [0, (context, a, b) => arithmetic(context, 'math', [a, b], 'hypot')],
};

const ATOMICS = /^Atomics\.(add|sub|and|or|xor|exchange|compareExchange|load|store|isLockFree)$/;
const ON_ITEM = /^item\.(barrier|signal|wait|subGroup(\.(broadcast|shuffle|reduce|scan))?)$/;

function libraryName(path: string): string | undefined {
  const name = path.slice('Math.'.length);
  return path.startsWith('Math.') && name in Math && mathFunction(name, 'f64') ? name : undefined;
}

export function memberOfBuiltin(context: Context, path: string, node: Syntax.Node): Operand {
  const [owner, ...rest] = path.split('.');
  const name = rest.join('.');
  const id = owner === 'item' && itemProperty(context, name);
  if (id) return scalar(id);
  const value: unknown =
    owner === 'Math' || owner === 'Number' ? Reflect.get(globalThis[owner], name) : undefined;
  if (typeof value === 'number') return literal(value);
  const known =
    path in FIXED || path in FOLDED || libraryName(path) || ATOMICS.test(path) || ON_ITEM.test(path);
  return known ? { kind: 'builtin', path } : context.unsupported(node, path);
}

export function callBuiltin(context: Context, path: string, args: Operand[], node: Call): Operand {
  const numbers = (count = args.length): Scalar[] => {
    if (args.length < count) context.fail(node, `${path} needs ${count} argument${count > 1 ? 's' : ''}`);
    return args.slice(0, count).map((arg, at) => context.number(arg, node.arguments[at]));
  };
  if (path === 'Number.isNaN' && context.mayBeUnset(numbers(1)[0]))
    context.unsupported(node, 'Number.isNaN of a variable that may be unset');
  if (path in FIXED) return FIXED[path](context, ...numbers(FIXED[path].length - 1));
  if (path in FOLDED) {
    const [none, step] = FOLDED[path];
    const terms = args.length > 1 ? numbers() : [literal(none), ...numbers()];
    return terms.reduce((a, b) => step(context, a, b));
  }
  const name = libraryName(path);
  if (name) return arithmetic(context, 'math', numbers(Math[name as 'exp'].length), name);
  if (path in INTRINSICS) return arithmetic(context, path as Op, numbers(1));
  if (ATOMICS.test(path)) return atomic(context, path.slice('Atomics.'.length), args, node);
  if (path.startsWith('item.subGroup.')) return subGroupCall(context, path.split('.')[2], args, node);
  if (/^item\.(barrier|signal|wait)$/.test(path))
    return synchronise(context, path.split('.')[1] as Op, args, node);
  context.unsupported(node, `calling ${path}`);
}

function argumentAt(context: Context, args: Operand[], at: number, node: Call): Scalar {
  if (at >= args.length) context.fail(node, `this call needs more than ${args.length} arguments`);
  return context.number(args[at], node.arguments[at]);
}

function atomic(context: Context, name: string, args: Operand[], node: Call): Operand {
  const { builder } = context;
  const number = (at: number): Scalar => argumentAt(context, args, at, node);
  if (name === 'isLockFree') {
    const sizes = [1, 2, 4, 8].map((size) => compare(context, 'eq', [number(0), literal(size)]).value);
    return scalar(
      sizes.reduce((a, b) => builder.pure('or', 'bool', [a, b])),
      'boolean',
    );
  }
  const [target = UNDEFINED] = args;
  const element = target.kind === 'array' ? target.array.element : undefined;
  if (target.kind !== 'array' || !element || element.clamped || element.max === Infinity) {
    context.fail(
      node,
      `Atomics.${name} needs an array of integers, not ${element?.name ?? describe(target)}`,
    );
  }
  const operand = (at: number): Value => builder.convert(number(at).value, 'i32');
  const change = (op: UpdateOp, ...operands: Value[]): Scalar =>
    update(context, target, number(1), op, operands, node);
  if (name === 'load') return change('load');
  if (name === 'sub') return change('add', builder.pure('sub', 'f64', [constant(0), operand(2)]));
  if (name === 'compareExchange') return change(name, operand(2), operand(3));
  if (name !== 'store') return change(name as UpdateOp, operand(2));
  change('exchange', operand(2));
  // Atomics.store gives its value without the fraction, but not wrapped.
  const whole = arithmetic(context, 'trunc', [number(2)]);
  return choose(context, scalar(builder.convert(whole.value, 'bool')), whole, literal(0));
}

function subGroupCall(context: Context, name: string, args: Operand[], node: Call): Operand {
  needGroups(context);
  const term = argumentAt(context, args, 0, node);
  if (name === 'shuffle' || name === 'broadcast') {
    const lane = argumentAt(context, args, 1, node).value;
    return scalar(context.effect('shuffle', [term.value, lane], node), term.tag, term.width);
  }
  const op = (args[1]?.kind === 'string' ? args[1].text : '') as ReduceOp;
  if (!REDUCE_OPS.includes(op)) {
    context.fail(
      node.arguments[1] ?? node,
      `the operator must be a constant, one of '${REDUCE_OPS.join("', '")}'`,
    );
  }
  const logical = op === 'all' || op === 'any';
  const type = logical ? 'bool' : op === 'and' || op === 'or' || op === 'xor' ? 'i32' : floatType(term.width);
  const arg = type === 'bool' || type === 'i32' ? context.builder.convert(term.value, type) : term.value;
  const value = context.effect(name as Op, [arg], node, undefined, type);
  value.name = combinerOf(op);
  return scalar(value, logical ? 'boolean' : 'number', arg === term.value ? term.width : Width.adapts);
}

function synchronise(context: Context, op: Op, args: Operand[], node: Call): Operand {
  if (!context.signature.local) {
    context.fail(node, `item.${op}() needs work-groups: launch the kernel with a range of { global, local }`);
  }
  const number = (at: number): Value => argumentAt(context, args, at, node).value;
  const role = (): Value => {
    if (args[1]?.kind === 'scalar' && args[1].tag === 'role') return args[1].value;
    context.fail(node.arguments[1] ?? node, "the role must be 'producer', 'consumer' or 'both'");
  };
  context.effect(
    op,
    op === 'barrier' ? [] : op === 'wait' ? [number(0)] : [number(0), role(), number(2), number(3)],
    node,
  );
  return UNDEFINED;
}
