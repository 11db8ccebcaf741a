// Loads and stores array elements.
import type { Element } from '../../elements.ts';
import { isInteger, type KernelArray, type Value } from '../../language/ir.ts';
import { I32_MAX, I32_MIN, wholeWithin } from '../../language/range.ts';
import { convert } from './arithmetic.ts';
import type { Code, Operand, Register } from './code.ts';
import type { Emitter } from './emitter.ts';
import { paddedBytes } from './frame.ts';
import { toIndex } from './indices.ts';
import { changed, updateAtomically } from './update.ts';

/** PTX's names for the spaces of the kernel language. */
const SPACES = { global: 'global', local: 'shared', private: 'local' };
/** A constant beyond this stays in the index. */
const MOST_OFFSET = 2 ** 16;
/** A private array of more bytes is cleared in a loop. */
const MOST_UNROLLED = 512;

/** An element's place. */
export interface Place {
  readonly space: string;
  /** The type of `base`. */
  readonly width: 32 | 64;
  readonly base: Register;
  readonly offset: number;
}

export function suffixOfElement({ bytes, min }: Element): string {
  return `${bytes >= 4 ? 'b' : min < 0 ? 's' : 'u'}${8 * bytes}`;
}

export function access(emitter: Emitter, value: Value): Register | void {
  const { code, around } = emitter;
  const { element, space, written } = value.array!;
  const place = placeOf(emitter, value);
  const operands = value.args.slice(1).map((arg) => emitter.get(arg));
  const [address, suffix] = [`[${place.base}+${place.offset}]`, suffixOfElement(element)];
  const store = (stored: Register): void => code.emit(`st.${place.space}.${suffix}`, address, stored);
  if (value.op === 'store') return store(operands[0]);
  if (value.op === 'update' && !around.plan.exclusive.has(value))
    return updateAtomically(around.frame, value, place, operands, around.plan.ordered);
  const constant = space === 'global' && !written && !around.frame.program.aliased;
  const old = code.op(`ld.${place.space}${constant ? '.nc' : ''}.${suffix}`, address);
  if (value.op === 'update' && value.name !== 'load') store(changed(code, value, old, operands));
  return old;
}

function placeOf(emitter: Emitter, value: Value): Place {
  const { code, around } = emitter;
  const array = value.array!;
  const { bytes } = array.element;
  const [where] = value.args;
  const checked = value.checked && !around.trusted ? check(emitter, value) : undefined;
  // Neighbouring elements share one address, where the sum is sure not to wrap.
  const [term, shift] = withoutConstant(where);
  const index =
    term === where ? (checked ?? convert(code, emitter.get(where), where.type, 'u32')) : emitter.get(term);
  const local = array.space === 'local';
  const scale = local ? 'mad.lo.u32' : `mad.wide.${term === where ? 'u32' : 's32'}`;
  const base = code.op(scale, index, bytes, around.baseOf(array));
  return { space: SPACES[array.space], width: local ? 32 : 64, base, offset: shift * bytes };
}

function withoutConstant(index: Value): [Value, number] {
  const { op, type, args } = index;
  if (!isInteger(type) || (op !== 'add' && op !== 'sub')) return [index, 0];
  const [term, { op: kind, number }] = op === 'add' && args[0].op === 'const' ? args.toReversed() : args;
  const splits =
    kind === 'const' &&
    Math.abs(number) <= MOST_OFFSET &&
    wholeWithin(term.range, I32_MIN + MOST_OFFSET, I32_MAX - MOST_OFFSET);
  return splits ? [term, op === 'add' ? number : -number] : [index, 0];
}

function check(emitter: Emitter, value: Value): Register {
  const { code } = emitter;
  const { frame } = emitter.around;
  const [where] = value.args;
  const given = emitter.get(where);
  let limit = frame.lengthOf(value.array!);
  // Only an array of bytes can be long enough to take in a negative index.
  if (where.type === 'i32' && value.array!.element.bytes === 1) limit = code.op('min.u32', limit, 2 ** 31);
  const [index, wrong] = toIndex(code, given, where.type, limit);
  frame.failIf(wrong, frame.siteOf('badIndex', value), () => [convert(code, given, where.type, 'f64')]);
  return index;
}

/** Zeroes a private array. */
export function clear({ code, around }: Emitter, array: KernelArray): void {
  const [base, bytes] = [around.baseOf(array), paddedBytes(array)];
  if (bytes > MOST_UNROLLED) return zero(code, 'local', base, bytes, 0, 16);
  for (let offset = 0; offset < bytes; offset += 16) storeZeros(code, 'local', `[${base}+${offset}]`);
}

/** Zeroes 16 bytes at every `step` from `first` on. */
export function zero(
  code: Code,
  space: string,
  base: Register,
  bytes: number,
  first: Operand,
  step: number,
): void {
  const offset = code.op('mov.b32', first);
  code.while(
    () => code.op('setp.lt.u32', offset, bytes),
    () => {
      storeZeros(
        code,
        space,
        `[${code.op(`mad.${space === 'shared' ? 'lo' : 'wide'}.u32`, offset, 1, base)}]`,
      );
      code.emit('add.u32', offset, offset, step);
    },
  );
}

function storeZeros(code: Code, space: string, address: string): void {
  code.emit(`st.${space}.v4.b32`, address, `{${Array(4).fill(code.constant(0, 'i32')).join(', ')}}`);
}
