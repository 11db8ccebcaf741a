// JavaScript's operators on numbers and booleans.
import type * as Syntax from 'acorn';
import type { Context } from './context.ts';
import { constant, type Op, type Type, type Value } from './ir.ts';
import { literal, scalar, UNDEFINED, Width, type Operand, type Scalar } from './operands.ts';

const ARITHMETIC: Record<string, Op> = { '+': 'add', '-': 'sub', '*': 'mul', '/': 'div', '%': 'rem' };
const BITWISE: Record<string, Op> = {
  '&': 'and',
  '|': 'or',
  '^': 'xor',
  '<<': 'shl',
  '>>': 'shr',
  '>>>': 'ushr',
};

function widestOf(operands: Scalar[]): number {
  return Math.max(Width.adapts, ...operands.map(({ width }) => width));
}

export function floatType(width: number): Type {
  return width === Width.f32 ? 'f32' : 'f64';
}

/** An operation in the width of its widest operand. */
export function arithmetic(context: Context, op: Op, operands: Scalar[], name = ''): Scalar {
  const width = widestOf(operands);
  const args = operands.map((operand) => context.builder.widen(operand, width));
  return scalar(context.builder.pure(op, floatType(width), args, name), 'number', width);
}

export function compare({ builder }: Context, op: Op, operands: Scalar[]): Scalar {
  const width = widestOf(operands);
  const args = operands.map((operand) => builder.widen(operand, width));
  return scalar(builder.pure(op, 'bool', args), 'boolean');
}

export function bitwise(context: Context, op: Op, operands: Scalar[]): Scalar {
  const args = operands.map(({ value }) => value);
  return scalar(context.builder.pure(op, op === 'ushr' ? 'u32' : 'i32', args));
}

export function choose({ builder }: Context, test: Scalar, whenTrue: Scalar, whenFalse: Scalar): Scalar {
  const width = widestOf([whenTrue, whenFalse]);
  const args = [test.value, builder.widen(whenTrue, width), builder.widen(whenFalse, width)];
  return scalar(builder.pure('select', floatType(width), args), 'number', width);
}

export function not({ builder }: Context, test: Value): Value {
  return builder.pure('not', 'bool', [builder.convert(test, 'bool')]);
}

export function power(context: Context, base: Scalar, exponent: Scalar): Scalar {
  const known = exponent.value.op === 'const' ? exponent.value.number : NaN;
  const width = widestOf([base, exponent]);
  const x = scalar(context.builder.widen(base, width), 'number', width);
  const apply = (op: Op, ...operands: Scalar[]): Scalar => arithmetic(context, op, operands);
  if (known === 1) return x;
  if (known === 2) return apply('mul', x, x);
  if (known === 3) return apply('mul', apply('mul', x, x), x);
  if (known === 4) return power(context, apply('mul', x, x), literal(2));
  if (known === -1) return apply('div', literal(1), x);
  if (Math.abs(known) !== 0.5 && Math.abs(known) !== 1.5)
    return arithmetic(context, 'math', [x, exponent], 'pow');
  // Unlike the square root, a power takes −0 as 0 and −Infinity as Infinity.
  const size = apply('abs', x);
  const endless = compare(context, 'eq', [x, literal(-Infinity)]);
  const root = choose(context, endless, size, apply('abs', apply('sqrt', x)));
  if (known > 0) return known === 0.5 ? root : apply('mul', root, size);
  const inverse = apply('div', literal(1), root);
  return known === -0.5 ? inverse : apply('div', inverse, size);
}

export function binary(
  context: Context,
  operator: string,
  left: Operand,
  right: Operand,
  node: Syntax.Node,
): Scalar {
  if (/^[=!]=/.test(operator)) return equality(context, operator, left, right, node);
  if (operator === 'in' || operator === 'instanceof') context.unsupported(node, `\`${operator}\``);
  const [a, b] = [context.number(left, node), context.number(right, node)];
  if (operator in ARITHMETIC) return arithmetic(context, ARITHMETIC[operator], [a, b]);
  if (operator in BITWISE) return bitwise(context, BITWISE[operator], [a, b]);
  if (operator === '**') return power(context, a, b);
  return compare(context, operator.endsWith('=') ? 'le' : 'lt', operator.startsWith('<') ? [a, b] : [b, a]);
}

function isRole(operand: Operand): operand is Scalar & { tag: 'role' } {
  return operand.kind === 'scalar' && operand.tag === 'role';
}

function equality(
  context: Context,
  operator: string,
  left: Operand,
  right: Operand,
  node: Syntax.Node,
): Scalar {
  const equal = operator.startsWith('=');
  if (left.kind === 'string' && right.kind === 'string') return literal((left.text === right.text) === equal);
  // The names of roles are numbers at run time, and no other string equals one.
  if ((isRole(left) && right.kind === 'string') || (left.kind === 'string' && isRole(right)))
    return literal(!equal);
  const [a, b] =
    isRole(left) && isRole(right) ? [left, right] : [context.number(left, node), context.number(right, node)];
  if ([a, b].every(({ value }) => context.builder.maybeUndefined.has(value))) {
    context.unsupported(node, 'comparing two values that may be undefined');
  }
  if (operator.length === 3) {
    if (a.tag === 'mixed' || b.tag === 'mixed') {
      context.fail(
        node,
        `${operator} needs to know whether each side is a number or a boolean, and one may be either`,
      );
    }
    if (a.tag !== b.tag) return literal(!equal);
  }
  return compare(context, equal ? 'eq' : 'ne', [a, b]);
}

export function unary(context: Context, node: Syntax.UnaryExpression, operand: Operand): Operand {
  if (node.operator === 'void') return UNDEFINED;
  const a = context.number(operand, node.argument);
  switch (node.operator) {
    case '+':
      return toNumber(a);
    case '-':
      return arithmetic(context, 'neg', [a]);
    case '~':
      return bitwise(context, 'not', [a]);
    case '!':
      return scalar(not(context, a.value), 'boolean');
    default:
      context.unsupported(node, `\`${node.operator}\``);
  }
}

export function toNumber({ value, width }: Scalar): Scalar {
  return scalar(value === UNDEFINED.value ? constant(NaN) : value, 'number', width);
}
