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
/** The bounds of the longest wait between attempts at a contended element, in cycles. */
const PAUSE = { least: 2 ** 10, most: 2 ** 18 };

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
  const integer = isInteger(element.type);
  const instruction = name === 'add' ? `add.${integer ? 'u32' : element.type}` : `${ATOMS[name] ?? name}.b32`;
  if (element.bytes < 4 || (integer && type === 'f32')) return swap(frame, update, word, operands);
  if (isInteger(type) || element.type === 'f64' || (type === 'f32' && place.space === 'shared'))
    return word.atom(instruction, ...operands);

  const term = convert(code, operands[0], type, element.type);
  const direct = integer
    ? code.op('setp.eq.f64', convert(code, term, element.type, type), operands[0])
    : code.op('setp.geu.f32', code.op('abs.f32', term), literal(LEAST_TERM, 'f32'));
  const old = code.register('b32');
  code.if(direct, () => {
    code.emit('mov.b32', old, word.atom(instruction, term));
    if (integer || type === 'f32') return;
    // Rounding the term first may have changed the last bit. That is mended, unless another sum has built on it already.
    const [stored, right] = [code.op('add.rn.f32', old, term), changed(code, update, old, operands)];
    code.if(code.op('setp.ne.b32', stored, right), () => word.atom('cas.b32', stored, right));
  });
  code.if(code.op('not.pred', direct), () => code.emit('mov.b32', old, swap(frame, update, word, operands)));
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
  waitUpTo(code, pause);
  code.emit('min.u32', pause, code.op('shl.b32', pause, 1), PAUSE.most);
  code.jump(again);
  code.place(end);
  return word.element(found);
}

/** Waits for a random number of cycles below `most`. One sleep may be far shorter than it is asked to be. */
function waitUpTo(code: Code, most: Register): void {
  const start = code.op('mov.u32', '%clock');
  const cycles = code.op('mul.hi.u32', code.op('mul.lo.u32', start, 0x9e3779b9), most);
  code.while(
    () => code.op('setp.lt.u32', code.op('sub.u32', code.op('mov.u32', '%clock'), start), cycles),
    () => code.emit('nanosleep.u32', code.op('shr.u32', cycles, 3)),
  );
}
