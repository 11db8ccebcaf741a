// Emits the values of a kernel's body for one width of strip.
import { isInteger, isPure, type KernelArray, type Value } from '../language/ir.ts';
import { scalarOperation, vectorOperation } from './arithmetic.ts';
import { i32, Local, op, type Code } from './code.ts';
import { Field } from './control-block.ts';
import { aligned, type Frame } from './frame.ts';
import { scalarConstant, uniform, type Lanes, type Mask, type Strip } from './lanes.ts';
import { Access, clear, clearLanes } from './memory.ts';
import type { Balance } from './occupancy.ts';
import { acrossLanes, type Reduction } from './reduce.ts';
import { comparesOffsets, isVarying, type Shapes } from './shapes.ts';
import { scanLanes, shuffleLanes } from './sub-groups.ts';

/** The vector registers that may hold values while they wait to be used. */
const MOST_HELD = 11;

/** What the loops around the body supply. */
export interface Surroundings {
  readonly frame: Frame;
  readonly reduction: Reduction | undefined;
  readonly balance: Balance | undefined;
  /** The values that something uses. */
  readonly used: Set<Value>;
  /** Those of which some use is not a conversion to f64. */
  readonly usedAsTheyAre: Set<Value>;
  /** The private arrays that a lane may take out of a loop, while the others go round and make theirs anew. */
  readonly outlasting: Set<KernelArray>;
  id(value: Value, strip: Strip): Lanes;
  /** The address of a local or private array. */
  baseOf(array: KernelArray): Code;
  synchronise(emitter: Emitter, call: Value, mask: Mask): void;
}

export class Emitter {
  readonly strip: Strip;
  readonly shapes: Shapes;
  readonly frame: Frame;
  readonly balance: Balance | undefined;
  private readonly around: Surroundings;
  private readonly known = new Map<Value, Lanes>();
  /** For each varying value, the loads and the pinned values that V8 keeps until it computes that. */
  private readonly awaiting = new Map<Value, Value[]>();

  constructor(strip: Strip, shapes: Shapes, around: Surroundings) {
    this.strip = strip;
    this.shapes = shapes;
    this.frame = around.frame;
    this.balance = strip.width > 1 ? around.balance : undefined;
    this.around = around;
  }

  lanesOf(value: Value): Lanes {
    const { type, number } = value;
    if (value.op === 'const') return uniform(type, scalarConstant(type, number));
    if (value.op === 'id') return this.around.id(value, this.strip);
    if (value.op !== 'input') return this.known.get(value)!;
    const field = Field.inputs + 8 * number;
    return uniform(type, type === 'f64' ? this.frame.field(type, field) : this.frame.wholeField(field));
  }

  has(value: Value): boolean {
    return this.known.has(value);
  }

  define(value: Value, lanes: Lanes): void {
    this.known.set(value, lanes);
  }

  baseOf(array: KernelArray): Code {
    return array.space === 'global'
      ? this.frame.field(this.frame.pointer, Field.bases + 8 * array.slot)
      : this.around.baseOf(array);
  }

  emit(value: Value, mask: Mask): void {
    if (this.known.has(value)) return;
    const lanes = isPure(value) ? this.operation(value) : this.effect(value, mask);
    if (!lanes) return;
    this.known.set(value, this.strip.keep(lanes));
    if (isVarying(lanes.stride)) this.limitDelay(value);
  }

  /** V8 does all the loads of a long expression before any of its arithmetic, and runs out of registers. */
  private limitDelay(value: Value): void {
    const sources = new Set<Value>();
    if (isPure(value))
      for (const arg of value.args) this.awaiting.get(arg)?.forEach((source) => sources.add(source));
    const { parts } = this.lanesOf(value);
    let held = 0;
    for (const source of sources) held += this.lanesOf(source).parts.length;
    const pins = held > MOST_HELD && sources.size > 2 && !this.shapes.indexing.has(value);
    if (pins) for (const part of parts) if (part instanceof Local) this.strip.code.emit(this.frame.pin(part));
    this.awaiting.set(value, pins || !isPure(value) ? [value] : [...sources]);
  }

  /** For a comparison of a linear integer with a uniform one: a scalar test that fails only if it fails in all lanes. */
  mayHold({ op: name, args }: Value): Code | undefined {
    if ((name !== 'lt' && name !== 'le' && name !== 'eq') || !isInteger(args[0].type)) return undefined;
    const [a, b] = args.map((arg) => this.lanesOf(arg));
    const linear = a.stride === 0 ? 1 : 0;
    const { stride } = linear ? b : a;
    if (!(stride > 0) || (linear ? a : b).stride !== 0 || !this.shapes.neverWraps(args[linear]))
      return undefined;
    const last = this.strip.width - 1;
    if (name === 'eq') {
      const distance = op('i32.sub', (linear ? a : b).parts[0], (linear ? b : a).parts[0]);
      return op('i32.le_u', distance, i32(stride * last));
    }
    return op(`i32.${name}_${a.type === 'u32' ? 'u' : 's'}`, a.parts[0], this.strip.lane(b, last));
  }

  /** Runs `use` with a value computed here, so that no earlier copy is needed for it. */
  afresh<T>(value: Value, use: () => T): T {
    const earlier = this.lanesOf(value);
    this.known.set(value, this.strip.keep(this.operation(value)));
    const result = use();
    this.known.set(value, earlier);
    return result;
  }

  /** Gives a condition for each stride that is assumed, and emits the values that they need. */
  assumptions(): Code[] {
    const ensure = (value: Value): void => {
      if (value.args.length === 0 || this.known.has(value)) return;
      value.args.forEach(ensure);
      this.emit(value, undefined);
    };
    return [...this.shapes.assumed].map((value) => {
      ensure(value);
      return this.holdsInAllLanes(value);
    });
  }

  /** Each of these operations is monotonic between its breaks, so the first and last lanes tell. */
  private holdsInAllLanes(value: Value): Code {
    const { strip } = this;
    const operands = value.args.map((arg) => this.lanesOf(arg));
    const [first, last] = [0, strip.width - 1].map((lane) =>
      operands.map((lanes) => strip.lane(lanes, lane)),
    );
    const bothEnds = (name: string): Code => op('i32.and', op(name, ...first), op(name, ...last));
    const linear = operands.findLastIndex(({ stride }) => stride !== 0);
    switch (value.op) {
      case 'eq':
      case 'ne':
        return op('i32.or', bothEnds('i32.lt_s'), bothEnds('i32.gt_s'));
      case 'min':
      case 'max':
        return bothEnds((value.op === 'min') === (linear === 0) ? 'i32.le_s' : 'i32.ge_s');
      case 'select':
        return linear === 1 ? first[0] : op('i32.eqz', first[0]);
      case 'div':
      case 'rem':
        return op('i32.lt_u', op('i32.add', op('i32.rem_u', ...first), i32(strip.width - 1)), first[1]);
      case 'and': {
        const lowBits = op('i32.eqz', op('i32.and', first[1], op('i32.add', first[1], i32(1))));
        return op('i32.and', lowBits, op('i32.lt_u', op('i32.and', ...first), op('i32.and', ...last)));
      }
      default:
        return op('i32.eq', this.lanesOf(value).parts[0], scalarOperation(strip.code, value, last));
    }
  }

  private operation(value: Value): Lanes {
    const { strip } = this;
    const stride = this.shapes.strideOf(value);
    const operands = value.args.map((arg) => this.lanesOf(arg));
    if (isVarying(stride)) return vectorOperation(strip, value, operands);
    if (operands[0].stride !== 0 && operands[0].stride === operands[1]?.stride && comparesOffsets(value)) {
      const difference = op('i32.sub', operands[0].parts[0], operands[1].parts[0]);
      return uniform(
        'bool',
        op(`i32.${value.op}${value.op.startsWith('l') ? '_s' : ''}`, difference, i32(0)),
      );
    }
    return uniform(
      value.type,
      scalarOperation(
        strip.code,
        value,
        operands.map(({ parts }) => parts[0]),
      ),
      stride,
    );
  }

  private effect(value: Value, mask: Mask): Lanes | void {
    const { strip, frame, around } = this;
    const operands = value.args.map((arg) => this.lanesOf(arg));
    switch (value.op) {
      case 'load':
        return new Access(this, value, mask).load(value.type === 'f32' && !around.usedAsTheyAre.has(value));
      case 'store':
        return new Access(this, value, mask).store(operands[1]);
      case 'update':
        return new Access(this, value, mask).update(operands.slice(1), around.used.has(value));
      case 'clear': {
        const array = value.array!;
        return mask && around.outlasting.has(array)
          ? clearLanes(strip, array, this.baseOf(array), mask)
          : clear(strip.code, this.baseOf(array), bytesOf(array, strip.width));
      }
      case 'shuffle':
        return shuffleLanes(this, value, mask);
      case 'reduce':
        return uniform(value.type, acrossLanes(strip, value.name, operands[0], mask));
      case 'scan':
        return scanLanes(this, value, mask);
      case 'result':
        return around.reduction!.add(strip, operands[0], mask);
      case 'noResult':
        return frame.failIf(i32(1), 'noResult', strip, mask, value);
      default:
        return around.synchronise(this, value, mask);
    }
  }
}

/** The room that so many copies of a local or private array take. */
export function bytesOf({ element, length }: KernelArray, copies: number): number {
  return aligned(element.bytes * length.number * copies);
}
