// What the front end's pure operations give for known operands.
import type { Op, Type, Value } from './ir.ts';

type Operation = (a: number, b: number, c: number) => number | boolean;

const OPERATIONS: Partial<Record<Op, Operation>> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  rem: (a, b) => a % b,
  neg: (a) => -a,
  abs: Math.abs,
  min: Math.min,
  max: Math.max,
  sqrt: Math.sqrt,
  floor: Math.floor,
  ceil: Math.ceil,
  trunc: Math.trunc,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  not: (a) => ~a,
  shl: (a, b) => a << b,
  shr: (a, b) => a >> b,
  ushr: (a, b) => a >>> b,
  clz: Math.clz32,
  imul: Math.imul,
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  select: (a, b, c) => (a ? b : c),
  convert: (a) => a,
};

export function convertNumber(number: number, type: Type): number {
  if (type === 'f64') return number;
  if (type === 'bool') return number ? 1 : 0;
  return type === 'f32' ? Math.fround(number) : type === 'i32' ? number | 0 : number >>> 0;
}

/** The result of an operation, or `undefined` if it is not one that can be worked out. */
export function fold({ op, type, name }: Value, operands: number[]): number | undefined {
  if (op === 'not' && type === 'bool') return operands[0] ? 0 : 1;
  const operation = op === 'math' ? Math[name as 'pow'] : OPERATIONS[op];
  return operation && convertNumber(Number(operation(...(operands as [number, number, number]))), type);
}
