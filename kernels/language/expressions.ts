// Translates expressions, in JavaScript's order of evaluation.
import type * as Syntax from 'acorn';
import { elementNamed } from '../elements.ts';
import { callBuiltin, memberOfBuiltin } from './builtins.ts';
import type { Context } from './context.ts';
import { ADDS_IN_F32, contains, isPure, type KernelArray, type Value } from './ir.ts';
import { load, newPrivateArray, store, update } from './memory.ts';
import {
  describe,
  literal,
  scalar,
  UNDEFINED,
  Width,
  type ArrayOperand,
  type Operand,
  type Scalar,
} from './operands.ts';
import { arithmetic, binary, not, toNumber, unary } from './operators.ts';
import { isFunction, pathOf } from './source.ts';
import { bind, callFunction } from './statements.ts';

const BUILTIN_NAMES = new Set(['Math', 'Atomics', 'Number', 'Boolean', 'isNaN', 'isFinite']);
const CONSTANTS = new Map<string, Operand>([
  ['NaN', literal(NaN)],
  ['Infinity', literal(Infinity)],
  ['undefined', UNDEFINED],
]);

const CONSTRUCT_NAMES: Record<string, string> = {
  ObjectExpression: 'an object',
  ThisExpression: '`this`',
  SpreadElement: 'spreading',
  RestElement: 'a rest element',
  ChainExpression: '`?.`',
  TemplateLiteral: 'building a string',
  ForOfStatement: '`for…of`',
  ForInStatement: '`for…in`',
};

/** How a message names a kind of syntax: `ThrowStatement` is `throw`. */
export function nameOfConstruct({ type }: Syntax.Node): string {
  return (
    CONSTRUCT_NAMES[type] ?? `\`${type.replace(/(Statement|Expression|Declaration)$/, '').toLowerCase()}\``
  );
}

export function evaluate(context: Context, node: Syntax.AnyNode): Operand {
  switch (node.type) {
    case 'Literal':
      if (typeof node.value === 'string') return context.string(node.value);
      if (typeof node.value === 'number' || typeof node.value === 'boolean') return literal(node.value);
      return context.unsupported(node, `\`${node.raw}\``);
    case 'Identifier':
      return identifier(context, node);
    case 'MemberExpression':
      return member(context, node);
    case 'UnaryExpression':
      return unary(context, node, evaluate(context, node.argument));
    case 'BinaryExpression':
      return binary(
        context,
        node.operator,
        evaluate(context, node.left),
        evaluate(context, node.right),
        node,
      );
    case 'LogicalExpression':
      return logical(
        context,
        node.operator,
        evaluate(context, node.left),
        () => evaluate(context, node.right),
        node,
      );
    case 'ConditionalExpression': {
      const { builder } = context;
      const condition = test(context, node.test);
      return builder.withResult(context.key(node), (result) =>
        builder.if(
          condition,
          () => builder.assign(result, evaluate(context, node.consequent)),
          () => builder.assign(result, evaluate(context, node.alternate)),
        ),
      );
    }
    case 'SequenceExpression':
      return node.expressions.map((part) => evaluate(context, part)).at(-1)!;
    case 'AssignmentExpression':
      return assignment(context, node);
    case 'UpdateExpression': {
      const { before, after } = modify(context, node.argument, node.operator[0], () => literal(1), node);
      return node.prefix ? after : toNumber(context.number(before, node));
    }
    case 'CallExpression':
      return call(context, node);
    case 'NewExpression':
      return newPrivateArray(
        context,
        evaluate(context, node.callee),
        evaluateAll(context, node.arguments),
        node,
      );
    case 'ArrayExpression':
      return { kind: 'list', entries: evaluateAll(context, node.elements) };
    default:
      if (isFunction(node))
        return { kind: 'function', source: context.frame.source, node, scope: context.scope };
      if (node.type === 'TemplateLiteral' && node.quasis.length === 1)
        return context.string(node.quasis[0].value.cooked!);
      context.unsupported(node, nameOfConstruct(node));
  }
}

function evaluateAll(context: Context, nodes: (Syntax.AnyNode | null)[]): Operand[] {
  return nodes.map((node) => (node ? evaluate(context, node) : UNDEFINED));
}

/** The truth value of an expression. */
export function test(context: Context, node: Syntax.AnyNode): Value {
  const { builder } = context;
  if (node.type === 'LogicalExpression' && node.operator !== '??') {
    const truth = (side: Syntax.AnyNode): Scalar => scalar(test(context, side), 'boolean');
    return (logical(context, node.operator, truth(node.left), () => truth(node.right), node) as Scalar).value;
  }
  if (node.type === 'UnaryExpression' && node.operator === '!')
    return not(context, test(context, node.argument));
  return builder.convert(context.number(evaluate(context, node), node).value, 'bool');
}

function logical(
  context: Context,
  operator: string,
  left: Operand,
  right: () => Operand,
  node: Syntax.Node,
): Operand {
  const { builder } = context;
  const first = context.number(left, node);
  if (operator === '??') {
    if (first.tag === 'undefined') return right();
    if (context.mayBeUnset(first)) context.unsupported(node, '`??` on a variable that may be unset');
    return first;
  }
  const op = operator === '&&' ? 'and' : 'or';
  const before = builder.state.slice();
  let second = left;
  const merged = builder.withResult(context.key(node), (result) => {
    const takeFirst = (): unknown => builder.assign(result, first);
    const takeSecond = (): unknown => builder.assign(result, (second = right()));
    const [whenTrue, whenFalse] = op === 'and' ? [takeSecond, takeFirst] : [takeFirst, takeSecond];
    builder.if(builder.convert(first.value, 'bool'), whenTrue, whenFalse);
  });
  if (first.tag !== 'boolean' || second.kind !== 'scalar' || second.tag !== 'boolean') return merged;
  if (context.mayBeUnset(merged)) return merged;
  // As one operation on truth values, both sides tell the analysis of ranges what they imply.
  const branch = builder.region.body.at(-1)!;
  const inner = branch.kind === 'if' ? (op === 'and' ? branch.whenTrue : branch.whenFalse).body : [];
  const harmless = inner.every(isPure) && before.every((operand, slot) => operand === builder.state[slot]);
  if (harmless) builder.region.body.splice(-1, 1, ...inner);
  const sides = [first, harmless ? second : (merged as Scalar)].map(({ value }) =>
    builder.convert(value, 'bool'),
  );
  return scalar(builder.pure(op, 'bool', sides), 'boolean');
}

function identifier(context: Context, node: Syntax.Identifier): Operand {
  const operand = resolve(context, node);
  if (operand) return operand;
  const { name } = node;
  const where = context.frame.call ? `helper(fn, { uses: () => [${name}] })` : `{ uses: () => [${name}] }`;
  context.fail(
    node,
    `${name} comes from outside the function: list it in uses, as in ${where}`,
    ReferenceError,
  );
}

function resolve(context: Context, node: Syntax.Identifier): Operand | undefined {
  const { name } = node;
  const variable = context.variable(node);
  if (variable) {
    const operand = context.builder.state[variable.slot];
    return operand ?? context.fail(node, `${name} is used before its declaration`, ReferenceError);
  }
  const { uses, node: own } = context.frame.source;
  if (own.id?.name === name) context.unsupported(node, 'recursion');
  if (uses.has(name)) return context.outer(uses.get(name), name, node);
  const element = elementNamed(name);
  if (element) return { kind: 'class', element };
  return BUILTIN_NAMES.has(name) ? { kind: 'builtin', path: name } : CONSTANTS.get(name);
}

function member(context: Context, node: Syntax.MemberExpression): Operand {
  const path = pathOf(node);
  const { uses } = context.frame.source;
  if (path && uses.has(path)) {
    let root: Syntax.AnyNode = node;
    while (root.type === 'MemberExpression') root = root.object;
    if (!context.variable(root as Syntax.Identifier)) return context.outer(uses.get(path), path, node);
  }
  const object = evaluate(context, node.object);
  if (!node.computed)
    return property(context, object, (node.property as Syntax.Identifier).name, node.property);
  return entry(context, object, evaluate(context, node.property), node);
}

export function entry(context: Context, object: Operand, key: Operand, node: Syntax.Node): Operand {
  if (key.kind === 'string') return property(context, object, key.text, node);
  if (object.kind === 'array') return load(context, object, key, node);
  const index = key.kind === 'scalar' && key.value.op === 'const' ? key.value.number : NaN;
  if (object.kind === 'list' && index in object.entries) return object.entries[index];
  if (object.kind === 'object' && index >= 0) return property(context, object, String(index), node);
  context.fail(node, `only a typed array can be indexed, not ${describe(object)}`);
}

export function property(context: Context, object: Operand, name: string, node: Syntax.Node): Operand {
  if (object.kind === 'builtin') return memberOfBuiltin(context, `${object.path}.${name}`, node);
  if (object.kind === 'object') return context.outer(Reflect.get(object.object, name), name, node);
  if (object.kind === 'array' && name === 'length') return scalar(object.array.length);
  if (object.kind === 'list' && name === 'length') return literal(object.entries.length);
  context.unsupported(node, `\`.${name}\` of ${describe(object)}`);
}

function call(context: Context, node: Syntax.CallExpression): Operand {
  const [first, second] = node.arguments;
  // esbuild keeps the name of an inner function by wrapping it: `__name(fn, 'name')`.
  if (node.callee.type === 'Identifier' && second?.type === 'Literal' && typeof second.value === 'string') {
    const wrapped = resolve(context, node.callee) ? undefined : evaluate(context, first);
    if (wrapped?.kind === 'function') return wrapped;
  }
  const callee = evaluate(context, node.callee);
  const args = evaluateAll(context, node.arguments);
  if (callee.kind === 'function') return callFunction(context, callee, args, node);
  if (callee.kind === 'builtin') return callBuiltin(context, callee.path, args, node);
  context.fail(node, `${describe(callee)} cannot be called`);
}

function assignment(context: Context, node: Syntax.AssignmentExpression): Operand {
  const right = (): Operand => evaluate(context, node.right);
  if (node.operator !== '=') return modify(context, node.left, node.operator.slice(0, -1), right, node).after;
  if (node.left.type === 'Identifier' || node.left.type === 'MemberExpression') {
    return reference(context, node.left).set(right());
  }
  const operand = right();
  bind(context, node.left, operand, (target, part) => reference(context, target).set(part));
  return operand;
}

interface Reference {
  get(): Operand;
  /** Gives the value of the assignment. */
  set(operand: Operand): Operand;
  element?: { target: ArrayOperand; index: Operand };
}

function reference(context: Context, node: Syntax.AnyNode): Reference {
  if (node.type === 'MemberExpression') {
    const target = evaluate(context, node.object);
    if (target.kind !== 'array' || !node.computed)
      context.unsupported(node, `changing ${describe(target)} this way`);
    const index = evaluate(context, node.property);
    return {
      get: () => load(context, target, index, node),
      set: (operand) => store(context, target, index, operand, node),
      element: { target, index },
    };
  }
  if (node.type !== 'Identifier') context.unsupported(node, 'this assignment');
  const variable = context.variable(node);
  if (!variable)
    context.fail(node, `${node.name} is outside the kernel, which can only change its own variables`);
  if (variable.constant) context.fail(node, `${node.name} is a constant`);
  return {
    get: () => identifier(context, node),
    set: (operand) => context.builder.assign(variable, operand),
  };
}

/** `target operator= right`. */
function modify(
  context: Context,
  target: Syntax.AnyNode,
  operator: string,
  right: () => Operand,
  node: Syntax.Node,
): { before: Operand; after: Operand } {
  const place = reference(context, target);
  const { body } = context.builder.region;
  const loadAt = body.length;
  let before = place.get();
  if (/&&|\|\||\?\?/.test(operator)) {
    return { before, after: logical(context, operator, before, () => place.set(right()), node) };
  }
  const operand = right();
  const { element } = place;
  const indivisible = element && /^[+-]$/.test(operator) && element.target.array.space !== 'private';
  // If the right side itself changes the array, JavaScript adds to the element as it was before.
  if (!indivisible || changes(context, loadAt, element.target.array)) {
    return { before, after: place.set(binary(context, operator, before, operand, node)) };
  }
  body.splice(loadAt, 1);
  let term = context.number(operand, node);
  if (operator === '-') term = arithmetic(context, 'neg', [term]);
  const width = Math.max(term.width, element.target.width);
  before = update(
    context,
    element.target,
    element.index,
    'add',
    [context.builder.widen(term, width)],
    target,
  );
  if (width === Width.f32) before.value.number = ADDS_IN_F32;
  return { before, after: binary(context, operator, before, operand, node) };
}

/** Whether the current region's statements from `start` on may write to `array`. */
function changes(context: Context, start: number, array: KernelArray): boolean {
  const overlaps = (other: KernelArray): boolean =>
    other === array || (context.signature.aliased && other.space === 'global' && array.space === 'global');
  const writes = (value: Value): boolean => value.op !== 'load' && !!value.array && overlaps(value.array);
  return context.builder.region.body.slice(start).some((statement) => contains(statement, writes));
}
