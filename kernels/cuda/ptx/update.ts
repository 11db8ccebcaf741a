// Indivisible changes of an element: by the hardware's atomics where those give JavaScript's result, or else by swapping.
import type { Element } from '../../elements.ts';
import { isInteger, type Value } from '../../language/ir.ts';
import { combine, convert, select } from './arithmetic.ts';
import { bankOf, literal, type Code, type Register } from './code.ts';
import type { Frame } from './frame.ts';
import type { Place } from './memory.ts';
import { eachLane, fromLane, lowestLane } from './sub-groups.ts';

const ATOMS: Record<string, string> = { exchange: 'exch', compareExchange: 'cas' };
/** The hardware's f32 sum in global memory takes subnormal numbers for 0. With a term this large, none matters. */
const LEAST_TERM = 2 ** -100;
/** In nanoseconds, between attempts at a contended element. */
const PAUSE = { least: 32, most: 2 ** 18 };

/** What an update makes of an element. */
export function changed(
  code: Code,
  update: Value,
  old: Register,
  [operand, replacement]: Register[],
): Register {
  const { name, args } = update;
  const { element } = update.array!;
  if (name === 'exchange') return operand;
  if (name === 'compareExchange') {
    const differing = code.op('and.b32', code.op('xor.b32', old, operand), 256 ** element.bytes - 1);
    return select(code, 'i32', code.op('setp.eq.u32', differing, 0), replacement, old);
  }
  const { type } = args[1];
  const result = combine(code, name, type, convert(code, old, element.type, type), operand);
  return element.clamped
    ? code.op(`cvt.rni.u8.${type}`, withoutNaN(code, result, type))
    : convert(code, result, type, element.type);
}

function withoutNaN(code: Code, x: Register, type: Value['type']): Register {
  return code.op(`max.${type}`, x, literal(0, type));
}

/** Gives the element as it was. With `ordered`, other accesses stay on their side of this one. */
export function updateAtomically(
  frame: Frame,
  update: Value,
  place: Place,
  operands: Register[],
  ordered: boolean,
): Register {
  const { code } = frame;
  const { name, args } = update;
  const { element } = update.array!;
  const word = new Word(code, element, place, ordered);
  if (name === 'load') return word.element(word.load());
  const { type } = args[1];
  const instruction =
    name === 'add' ? `add.${isInteger(element.type) ? 'u32' : element.type}` : `${ATOMS[name] ?? name}.b32`;
  const flushes = element.type === 'f32' && place.space === 'global';
  if (element.bytes < 4 || (isInteger(element.type) && type === 'f32'))
    return swap(frame, update, word, operands);
  const sameType = type === element.type || isInteger(type);
  if (sameType && !flushes) return word.atom(instruction, ...operands);

  const term = convert(code, operands[0], type, element.type);
  const tests = [
    ...(sameType ? [] : [code.op(`setp.eq.${type}`, convert(code, term, element.type, type), operands[0])]),
    ...(flushes ? [code.op('setp.geu.f32', code.op('abs.f32', term), literal(LEAST_TERM, 'f32'))] : []),
  ];
  const direct = tests.reduce((a, b) => code.op('and.pred', a, b));
  const [old, move] = [code.register(bankOf(element.type)), `mov.${bankOf(element.type)}`];
  code.if(direct, () => code.emit(move, old, word.atom(instruction, term)));
  code.if(code.op('not.pred', direct), () => code.emit(move, old, swap(frame, update, word, operands)));
  return old;
}

/** The aligned 32 or 64 bits that hold an element. */
class Word {
  /** The element's own address. */
  readonly key: Register;
  readonly width: number;
  readonly ordered: boolean;
  readonly bank: string;
  private readonly code: Code;
  private readonly type: Element;
  private readonly where: string;
  private readonly address: string;
  /** The first bit of an element that is less than the word. */
  private readonly shift: Register | undefined;

  constructor(code: Code, type: Element, { space, width, base, offset }: Place, ordered: boolean) {
    this.code = code;
    this.type = type;
    this.width = width;
    this.ordered = ordered;
    this.bank = bankOf(type.type);
    this.where = `${space === 'global' ? 'gpu' : 'cta'}.${space}`;
    this.key = code.op(`add.s${width}`, base, offset);
    this.address = `[${type.bytes < 4 ? code.op(`and.b${width}`, this.key, -4) : this.key}]`;
    if (type.bytes < 4)
      this.shift = code.op('shl.b32', code.op('and.b32', code.op(`cvt.u32.u${width}`, this.key), 3), 3);
  }

  load(): Register {
    const { code, ordered, where } = this;
    if (ordered) code.emit(`fence.sc.${where.split('.')[0]}`);
    return code.op(`ld.${ordered ? 'acquire' : 'relaxed'}.${where}.${this.bank}`, this.address);
  }

  atom(instruction: string, ...operands: Register[]): Register {
    const order = this.ordered ? 'acq_rel' : 'relaxed';
    return this.code.op(`atom.${order}.${this.where}.${instruction}`, this.address, ...operands);
  }

  /** Gives whether the word was no longer as it was seen, and so stays. */
  missesSwap(seen: Register, next: Register): Register {
    return this.code.op(`setp.ne.${this.bank}`, this.atom(`cas.${this.bank}`, seen, next), seen);
  }

  element(bits: Register): Register {
    const { min, bytes } = this.type;
    return this.shift ? this.code.op(`bfe.${min < 0 ? 's' : 'u'}32`, bits, this.shift, 8 * bytes) : bits;
  }

  replaced(bits: Register, element: Register): Register {
    return this.shift ? this.code.op('bfi.b32', element, bits, this.shift, 8 * this.type.bytes) : element;
  }
}

/**
 * A thread first tries by itself. Of any number that contend, only one succeeds at a time, so the lanes of a warp that
 * fail at one element then make all their changes in one swap, and wait longer after each miss.
 */
function swap(frame: Frame, update: Value, word: Word, operands: Register[]): Register {
  const { code } = frame;
  const move = `mov.${word.bank}`;
  const after = (bits: Register, terms: Register[]): Register =>
    word.replaced(bits, changed(code, update, word.element(bits), terms));
  const found = word.load();
  const first = after(found, operands);
  const end = code.label();
  if (!word.ordered) code.jump(end, code.op(`setp.eq.${word.bank}`, first, found));
  code.jump(end, `!${word.missesSwap(found, first)}`);

  const peers = code.op(`match.any.sync.b${word.width}`, word.key, code.op('activemask.b32'));
  const [own, leader] = [frame.special('laneid'), lowestLane(code, peers)];
  const pause = code.op('mov.b32', PAUSE.least);
  const again = code.place();
  const seen = fromLane(code, word.load(), update.array!.element.type, leader, peers);
  const next = code.op(move, seen);
  eachLane(code, peers, (lane) => {
    code.emit(`@${code.op('setp.eq.u32', lane, own)} ${move}`, found, next);
    const terms = operands.map((operand, at) =>
      fromLane(code, operand, update.args[at + 1].type, lane, peers),
    );
    code.emit(move, next, after(next, terms));
  });
  const missed = code.op('mov.pred', 0);
  code.if(code.op('setp.eq.u32', leader, own), () =>
    code.emit('mov.pred', missed, word.missesSwap(seen, next)),
  );
  code.jump(end, `!${code.op('vote.sync.any.pred', missed, peers)}`);
  code.emit('nanosleep.u32', pause);
  code.emit('min.u32', pause, code.op('shl.b32', pause, 1), PAUSE.most);
  code.jump(again);
  code.place(end);
  return word.element(found);
}
