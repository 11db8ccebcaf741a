// Translates the use of arrays.
import type * as Syntax from 'acorn';
import type { Context } from './context.ts';
import { constant, type KernelArray, type UpdateOp, type Value } from './ir.ts';
import {
  describe,
  literal,
  scalar,
  type ArrayOperand,
  type Operand,
  type Scalar,
  type Variable,
} from './operands.ts';

/** Each work-item in flight has its own copy, on every device. */
const MAX_PRIVATE_BYTES = 256 << 10;
/** The longest private array whose elements may become variables. */
const MOST_VARIABLES = 32;

function indexOf(context: Context, index: Operand, node: Syntax.Node): Value {
  const { value, tag } = context.number(index, node);
  // In JavaScript, `a[true]` is no element.
  if (tag === 'boolean' || tag === 'mixed')
    context.fail(node, 'an index must be a number, and this may be a boolean');
  return value;
}

/** The variable that stands for an element, if the array is made of variables and can stay so. */
function variableAt(
  context: Context,
  { elements }: ArrayOperand,
  index: Value | undefined,
): Variable | undefined {
  const variable = index?.op === 'const' ? elements?.variables[index.number] : undefined;
  if (variable && context.isLive(variable)) return variable;
  // A pass that is out of date already may not have unrolled the loop that makes this index constant.
  if (elements && !context.builder.stale) context.ruleOut(elements.key);
  return undefined;
}

export function load(context: Context, target: ArrayOperand, key: Operand, node: Syntax.Node): Scalar {
  const { array, width } = target;
  const index = indexOf(context, key, node);
  const variable = variableAt(context, target, index);
  if (variable) return context.builder.state[variable.slot] as Scalar;
  const known = index.op === 'const' ? array.table?.[index.number] : undefined;
  if (known !== undefined) return scalar(constant(known), 'number', width);
  return scalar(context.effect('load', [index], node, array, array.element.type), 'number', width);
}

function markWritten(context: Context, array: KernelArray, node: Syntax.Node): void {
  if (array.table)
    context.fail(node, `${array.name} comes from uses and is constant: pass it as an argument`);
  array.written = true;
}

export function store(
  context: Context,
  target: ArrayOperand,
  key: Operand,
  operand: Operand,
  node: Syntax.Node,
): Scalar {
  const { array, width } = target;
  const { builder } = context;
  const stored = context.number(operand, node);
  const index = indexOf(context, key, node);
  const variable = variableAt(context, target, index);
  markWritten(context, array, node);
  if (variable)
    builder.assign(
      variable,
      scalar(builder.pure('convert', array.element.type, [stored.value]), 'number', width),
    );
  else context.effect('store', [index, stored.value], node, array);
  return stored;
}

/** Gives the element as it was. */
export function update(
  context: Context,
  target: ArrayOperand,
  key: Operand,
  op: UpdateOp,
  operands: Value[],
  node: Syntax.Node,
): Scalar {
  const { array, width } = target;
  variableAt(context, target, undefined);
  markWritten(context, array, node);
  const value = context.effect(
    'update',
    [indexOf(context, key, node), ...operands],
    node,
    array,
    array.element.type,
  );
  value.name = op;
  return scalar(value, 'number', width);
}

export function newPrivateArray(
  context: Context,
  Type: Operand,
  args: Operand[],
  node: Syntax.Node,
): Operand {
  if (Type.kind !== 'class') context.unsupported(node, `\`new\` of ${describe(Type)}`);
  const { builder } = context;
  const { element } = Type;
  const [from = literal(0)] = args;
  const size = from.kind === 'list' ? literal(from.entries.length) : from;
  if (size.kind !== 'scalar' || size.value.op !== 'const' || args.length > 1) {
    context.fail(node, 'the size of a private array must be a constant: a literal, or a name listed in uses');
  }
  const length = size.value.number;
  const most = MAX_PRIVATE_BYTES / element.bytes;
  if (!Number.isInteger(length) || length < 0 || length > most) {
    context.fail(node, `the size of this private array must be from 0 to ${most}, not ${length}`, RangeError);
  }
  const key = context.key(node);
  const name = `a private ${element.name}`;
  const width = context.widthOf(element.type);
  let target: ArrayOperand;
  if (length > MOST_VARIABLES || element.bytes < 4 || context.findings.ruledOut.has(key)) {
    target = { kind: 'array', array: context.array(name, element, 'private', size.value), width };
    context.effect('clear', [], node, target.array);
  } else {
    const variables = Array.from({ length }, (_, at) => builder.declare(`${key}[${at}]`, false));
    for (const variable of variables) builder.assign(variable, scalar(constant(0), 'number', width));
    const array: KernelArray = {
      name,
      element,
      space: 'private',
      length: size.value,
      slot: -1,
      read: false,
      written: false,
    };
    target = { kind: 'array', array, width, elements: { key, variables } };
  }
  if (from.kind === 'list')
    from.entries.forEach((entry, at) => store(context, target, literal(at), entry, node));
  return target;
}
