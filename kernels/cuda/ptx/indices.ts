// Checks indices, and turns them into integers.
import { isFloat, type Type } from '../../language/ir.ts';
import type { Code, Register } from './code.ts';

/** The index as a u32, and whether it is anything but a whole number below `limit`. A negative i32 counts as 2³¹ or more. */
export function toIndex(code: Code, x: Register, type: Type, limit: Register): [Register, Register] {
  if (!isFloat(type)) return [x, code.op('setp.ge.u32', x, limit)];
  const index = code.op(`cvt.rzi.u32.${type}`, x);
  const inexact = code.op(`setp.neu.${type}`, code.op(`cvt.rz.${type}.u32`, index), x);
  return [index, code.op('setp.ge.or.u32', index, limit, inexact)];
}
