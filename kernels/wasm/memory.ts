// Loads, stores and updates of array elements.
import type { Element } from '../elements.ts';
import { isInteger, type KernelArray, type Type, type Value } from '../language/ir.ts';
import { ANY_NUMBER, rangeOfElement } from '../language/range.ts';
import { combineScalars, combineVectors } from './arithmetic.ts';
import { branch, i32, isWide, op, plus, withNumber, ZEROS, type Assembler, type Code } from './code.ts';
import { Field } from './control-block.ts';
import { convertLanes, convertScalar } from './convert.ts';
import {
  gather,
  loadRun,
  loadRunAsDoubles,
  loadScalar,
  loadStrided,
  scatter,
  storeRun,
  storeScalar,
  type Address,
} from './elements.ts';
import type { Emitter } from './emitter.ts';
import { checkedIndex, type Index } from './indices.ts';
import {
  scalarConstant,
  scalarType,
  times,
  uniform,
  varying,
  type Lanes,
  type Mask,
  type Strip,
} from './lanes.ts';
import { acrossLanes, termsOf } from './reduce.ts';
import { isVarying } from './shapes.ts';

/** Zeroes a multiple of 16 bytes. */
export function clear(code: Assembler, base: Code, bytes: number): void {
  const step = 256;
  const zero = (at: Code, count: number): void => {
    for (let offset = 0; offset < count; offset += 16) code.emit(withNumber('v128.store', offset, at, ZEROS));
  };
  const at = code.variable(isWide(base) ? 'i64' : 'i32', base);
  if (bytes >= step) {
    code.loop((again) => {
      zero(at, step);
      code.increase(at, i32(step));
      code.emit(branch(again, op(`${at.type}.ne`, at, plus(base, i32(bytes - (bytes % step))))));
    });
  }
  zero(at, bytes % step);
}

/** Zeroes the active lanes' copies of a private array. */
export function clearLanes(strip: Strip, { element, length }: KernelArray, base: Code, mask: Mask): void {
  if (length.number === 0) return;
  const { code, width } = strip;
  const rowBytes = width * element.bytes;
  const at = code.variable(isWide(base) ? 'i64' : 'i32', base);
  const row = { base: at, offset: 0 };
  code.loop((again) => {
    const old = loadRun(element, row, width);
    const zeros = old.map(() => ZEROS);
    for (const store of storeRun(element, row, strip.blend(mask, zeros, old))) code.emit(store);
    code.increase(at, i32(rowBytes));
    code.emit(branch(again, op(`${at.type}.ne`, at, plus(base, i32(length.number * rowBytes)))));
  });
}

/** One load, store or update by the active lanes. */
export class Access {
  private readonly emitter: Emitter;
  private readonly value: Value;
  private readonly array: KernelArray;
  private readonly element: Element;
  private readonly mask: Mask;
  /** Counts elements from the array's base. */
  private readonly index: Index;
  private readonly base: Code;
  /** Under a mask, with a stride of 1: where the strip's elements are, and where all of them can be read. */
  private run: { start: Address; readable: Address } | undefined;

  constructor(emitter: Emitter, value: Value, mask: Mask) {
    const { strip, frame } = emitter;
    const array = value.array!;
    this.emitter = emitter;
    this.value = value;
    this.array = array;
    this.element = array.element;
    this.mask = mask;
    const bound = {
      length: frame.lengthOf(array),
      name: array.slot,
      fault: 'badIndex',
      user: value,
    } as const;
    const index = checkedIndex(emitter, value.args[0], mask, bound, value.checked);
    this.base = emitter.baseOf(array);
    this.index = array.space === 'private' && strip.width > 1 ? this.interleaved(index) : index;
    if (array.space === 'global') this.allowForEdge();
    // The workspace has margins, which inactive lanes may read.
    else if (value.checked) index.atEdge?.(() => {});
  }

  /** Inactive lanes may lie outside the array, where nothing can be read, and the first may have a negative index. */
  private allowForEdge(): void {
    const { index, element } = this;
    if (!index.atEdge) return;
    const { strip, frame } = this.emitter;
    const { code } = strip;
    const [start, readable] = times(2, () =>
      code.variable(frame.pointer, this.addressAt(index.parts[0]).base),
    );
    const elementOf = (lane: Code): Address => this.addressAt(op('i32.add', index.parts[0], lane));
    index.atEdge((firstLane, lastLane) => {
      code.set(start, op(`${frame.pointer}.sub`, elementOf(firstLane).base, this.scaled(firstLane)));
      if (this.value.op === 'store') return;
      const lane = code.variable('i32', firstLane);
      code.loop((next) => {
        const copy = { base: op('i32.mul', lane, i32(element.bytes)), offset: frame.addressOf(Field.edge) };
        code.emit(storeScalar(element, copy, loadScalar(element, elementOf(lane))));
        code.increase(lane, i32(1));
        code.emit(branch(next, op('i32.le_u', lane, lastLane)));
      });
      code.set(readable, this.pointerTo(Field.edge));
    });
    this.run = { start: { base: start, offset: 0 }, readable: { base: readable, offset: 0 } };
  }

  /** The lanes' copies of a private element lie side by side. */
  private interleaved(index: Lanes): Lanes {
    const { strip } = this.emitter;
    const count = i32(Math.log2(strip.width));
    if (index.stride === 0) return uniform('i32', op('i32.shl', index.parts[0], count), 1);
    const rows = strip.only(this.mask, strip.vectors(index));
    return varying(
      'i32',
      rows.map((part, at) => op('i32x4.add', op('i32x4.shl', part, count), strip.steps(at, 1))),
    );
  }

  private pointerTo(field: number): Code {
    const address = this.emitter.frame.addressOf(field);
    return isWide(this.base) ? withNumber('i64.const', address) : i32(address);
  }

  /** So many elements as bytes, in the type of the array's address. */
  private scaled(count: Code, sign = 'u'): Code {
    const shift = Math.log2(this.element.bytes);
    if (!isWide(this.base)) return op('i32.shl', count, i32(shift));
    return op('i64.shl', op(`i64.extend_i32_${sign}`, count), withNumber('i64.const', shift));
  }

  private addressAt(index: Code): Address {
    return { base: plus(this.base, this.scaled(index)), offset: 0 };
  }

  private kept({ base, offset }: Address): Address {
    return { base: this.emitter.strip.code.keep(isWide(base) ? 'i64' : 'i32', base), offset };
  }

  /** Where the lowest element is, if the index is not varying. */
  private start(): Address {
    const { strip } = this.emitter;
    const { index } = this;
    return (
      this.run?.start ?? this.kept(this.addressAt(strip.lane(index, index.stride < 0 ? strip.width - 1 : 0)))
    );
  }

  /** Where each lane's element is. With `harmless`, an inactive lane's is one that it may overwrite. */
  private addresses(harmless: boolean): Address[] {
    const { strip } = this.emitter;
    const { index, element, mask } = this;
    const { stride, spacing } = index;
    let all: Address[];
    if (spacing) {
      const step = this.kept({ base: this.scaled(spacing.step, 's'), offset: 0 }).base;
      all = [this.kept(this.addressAt(spacing.first))];
      while (all.length < strip.width) all.push(this.kept({ base: plus(all.at(-1)!.base, step), offset: 0 }));
    } else if (isVarying(stride)) {
      const kept = strip.keep(index);
      all = times(strip.width, (lane) => this.addressAt(strip.lane(kept, lane)));
    } else {
      const { base } = this.start();
      const first = stride < 0 ? strip.width - 1 : 0;
      all = times(strip.width, (lane) => ({ base, offset: (lane - first) * stride * element.bytes }));
    }
    if (!harmless || !mask) return all;
    const bits = strip.code.keep('i32', strip.bits(mask));
    // Each lane has a sink of its own, or else an update would wait for the last lane's store.
    return all.map(({ base, offset }, lane) => {
      const own = offset ? plus(base, i32(offset)) : base;
      const sink = this.pointerTo(Field.sink + 8 * lane);
      return { base: op('select', own, sink, op('i32.and', bits, i32(1 << lane))), offset: 0 };
    });
  }

  /** With `mayPromote`, f32 elements may come as f64, which saves a shuffle. */
  load(mayPromote = false): Lanes {
    const { index, element } = this;
    const { width } = this.emitter.strip;
    if (index.stride === 0 && width > 1 && (element.type === 'f32' || element.type === 'f64')) {
      const { base, offset } = this.start();
      return this.emitter.strip.loadShared(element.type, base, offset);
    }
    if (index.stride === 0) return uniform(element.type, loadScalar(element, this.start()));
    if (index.stride === 1 && mayPromote)
      return varying('f64', loadRunAsDoubles(this.run?.readable ?? this.start(), width));
    if (index.stride === 1)
      return varying(element.type, loadRun(element, this.run?.readable ?? this.start(), width));
    const close = isVarying(index.stride)
      ? undefined
      : loadStrided(element, this.start(), index.stride, width);
    return varying(element.type, close ?? gather(element, this.addresses(false)));
  }

  store(lanes: Lanes): void {
    const { index, element, mask } = this;
    const { strip } = this.emitter;
    const { code } = strip;
    const emitAll = (stores: Code[]): void => stores.forEach((store) => code.emit(store));
    if (index.stride === 0 && lanes.stride === 0)
      return code.emit(storeScalar(element, this.start(), lanes.parts[0]));
    const parts = strip.keepVectors(strip.vectors(lanes));
    const oneByOne = (): void => emitAll(scatter(element, this.addresses(true), parts));
    if (index.stride !== 1) return oneByOne();
    const start = this.start();
    if (!mask || this.array.space !== 'global') {
      return emitAll(
        storeRun(element, start, strip.blend(mask, parts, loadRun(element, start, strip.width))),
      );
    }
    // Another process may be writing the inactive lanes' elements, so they cannot be loaded and stored back.
    code.block((end) => {
      code.if(op('i32.ne', strip.bits(mask), strip.bits(undefined)), () => {
        oneByOne();
        code.emit(branch(end));
      });
      emitAll(storeRun(element, start, parts));
    });
  }

  /** Gives the elements as they were. */
  update(operands: Lanes[], resultIsUsed: boolean): Lanes {
    const { index, element, mask } = this;
    const { strip } = this.emitter;
    const { name } = this.value;
    const [term] = operands;
    if (strip.width === 1)
      return uniform(
        element.type,
        this.updateOne(
          this.start(),
          operands.map(({ parts }) => parts[0]),
        ),
      );
    const distinct = !isVarying(index.stride) && index.stride !== 0;
    if (distinct && name === 'add' && !element.clamped) {
      const old = strip.keep(this.load());
      const terms = strip.vectors(term);
      const widened = convertLanes(strip, old, term.type, rangeOfElement(element)).parts;
      const sums = varying(
        term.type,
        widened.map((part, at) => combineVectors('add', term.type, part, terms[at])),
      );
      this.store(convertLanes(strip, sums, element.type, ANY_NUMBER));
      return old;
    }
    if (index.stride === 0 && !resultIsUsed && /^(add|and|x?or)$/.test(name) && isInteger(term.type)) {
      return uniform(element.type, this.updateOne(this.start(), [acrossLanes(strip, name, term, mask)]));
    }
    if (index.stride === 0 && !resultIsUsed && name === 'add' && term.type === element.type) {
      const terms = varying(term.type, termsOf(strip, name, term, mask));
      const address = this.start();
      let sum = loadScalar(element, address);
      for (let lane = 0; lane < strip.width; lane++)
        sum = op(`${term.type}.add`, sum, strip.lane(terms, lane));
      strip.code.emit(storeScalar(element, address, sum));
      return term;
    }
    const olds = this.addresses(true).map((address, lane) =>
      this.updateOne(
        this.kept(address),
        operands.map((operand) => strip.lane(operand, lane)),
      ),
    );
    return resultIsUsed ? strip.assemble(element.type, olds) : uniform(element.type, olds[0]);
  }

  private updateOne(address: Address, [operand, replacement]: Code[]): Code {
    const { code } = this.emitter.strip;
    const { element } = this;
    const { name, args } = this.value;
    const old = code.variable(scalarType(element.type), loadScalar(element, address));
    const store = (value: Code): void => code.emit(storeScalar(element, address, value));
    if (name === 'add') store(this.sum(old, operand, args[1].type));
    else if (name === 'exchange') store(operand);
    else if (name === 'compareExchange') {
      const differing = op('i32.and', op('i32.xor', old, operand), i32(256 ** element.bytes - 1));
      code.if(op('i32.eqz', differing), () => store(replacement));
    } else if (name !== 'load') store(combineScalars(name, 'i32', old, operand));
    return old;
  }

  private sum(old: Code, term: Code, type: Type): Code {
    const { code } = this.emitter.strip;
    const { element } = this;
    let sum = op(
      `${scalarType(type)}.add`,
      convertScalar(code, old, element.type, type, rangeOfElement(element)),
      term,
    );
    if (element.clamped) {
      sum = op(
        `${type}.nearest`,
        op(`${type}.min`, op(`${type}.max`, sum, scalarConstant(type, 0)), scalarConstant(type, 255)),
      );
    }
    return convertScalar(code, code.keep(scalarType(type), sum), type, element.type, ANY_NUMBER);
  }
}
