// Loads and stores array elements.
import type { Element } from '../../elements.ts';
import type { KernelArray, Value } from '../../language/ir.ts';
import type { Address } from './addresses.ts';
import { convert } from './arithmetic.ts';
import { bankOf, type Code, type Operand, type Register } from './code.ts';
import type { Emitter } from './emitter.ts';
import { paddedBytes } from './frame.ts';
import { changed, updateAtomically } from './update.ts';

/** PTX's names for the spaces of the kernel language. */
const SPACES = { global: 'global', local: 'shared', private: 'local' };
/** A private array of more bytes is cleared in a loop. */
const MOST_UNROLLED = 512;

/** An element's place. */
export interface Place extends Address {
  readonly space: string;
  /** The bits of `base`. */
  readonly width: 32 | 64;
}

function suffixOfElement({ bytes, min }: Element): string {
  return `${bytes >= 4 ? 'b' : min < 0 ? 's' : 'u'}${8 * bytes}`;
}

export function access(emitter: Emitter, value: Value): Register | void {
  const { code, around, checks } = emitter;
  const { element, space, written } = value.array!;
  const place = placeOf(emitter, value);
  if (value.op !== 'load') checks.settle();
  const operands = value.args.slice(1).map((arg) => emitter.get(arg));
  const [address, suffix] = [`[${place.base}+${place.offset}]`, suffixOfElement(element)];
  const store = (stored: Register): void => code.emit(`st.${place.space}.${suffix}`, address, stored);
  if (value.op === 'store') return store(operands[0]);
  if (value.op === 'update' && !around.plan.exclusive.has(value))
    return updateAtomically(around.frame, value, place, operands, around.plan.ordered);
  const constant = space === 'global' && !written && !around.frame.program.aliased;
  const old = code.op(`mov.${bankOf(element.type)}`, 0);
  const unless = place.wrong && checks.wrong ? `@!${place.wrong} ` : '';
  code.emit(`${unless}ld.${place.space}${constant ? '.nc' : ''}.${suffix}`, old, address);
  if (value.op === 'update' && value.name !== 'load') store(changed(code, value, old, operands));
  return old;
}

function placeOf(emitter: Emitter, value: Value): Place {
  const { code, around, checks, addresses } = emitter;
  const array = around.plan.copies.get(value.array!) ?? value.array!;
  const [where] = value.args;
  const given = emitter.get(where);
  // The proof that an index is right may rest on any earlier one.
  const [index, wrong] =
    value.checked && !around.trusted
      ? checks.add(value, given)
      : [convert(code, given, where.type, 'u32'), checks.wrong];
  const width = array.space === 'local' ? 32 : 64;
  const address = addresses.of(array, index, wrong, () => {
    const offset = code.op(`mul.${width === 32 ? 'lo' : 'wide'}.u32`, index, array.element.bytes);
    return code.op(`add.s${width}`, around.baseOf(array), offset);
  });
  return { ...address, wrong: checks.either(address.wrong, wrong), space: SPACES[array.space], width };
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
  step: Operand,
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
