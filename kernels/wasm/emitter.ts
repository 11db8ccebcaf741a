// Emits the values of a kernel's body for one width of strip.
import { isPure, type KernelArray, type Value } from '../language/ir.ts';
import { scalarOperation, vectorOperation } from './arithmetic.ts';
import { i32, op, type Code } from './code.ts';
import { Field } from './control-block.ts';
import { aligned, type Frame } from './frame.ts';
import { scalarConstant, uniform, type Lanes, type Mask, type Strip } from './lanes.ts';
import { Access, clear } from './memory.ts';
import { acrossLanes, type Reduction } from './reduce.ts';
import { isVarying, type Shapes } from './shapes.ts';
import { scanLanes, shuffleLanes } from './sub-groups.ts';

/** What the loops around the body supply. */
export interface Surroundings {
  readonly frame: Frame;
  readonly reduction: Reduction | undefined;
  /** The values that something uses. */
  readonly used: Set<Value>;
  id(value: Value, strip: Strip): Lanes;
  /** The address of a local or private array. */
  baseOf(array: KernelArray): Code;
  synchronise(emitter: Emitter, call: Value, mask: Mask): void;
}

export class Emitter {
  readonly strip: Strip;
  readonly shapes: Shapes;
  readonly frame: Frame;
  private readonly around: Surroundings;
  private readonly known = new Map<Value, Lanes>();

  constructor(strip: Strip, shapes: Shapes, around: Surroundings) {
    this.strip = strip;
    this.shapes = shapes;
    this.frame = around.frame;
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

  define(value: Value, lanes: Lanes): void {
    this.known.set(value, lanes);
  }

  baseOf(array: KernelArray): Code {
    return array.space === 'global'
      ? this.frame.field('i32', Field.bases + 4 * array.slot)
      : this.around.baseOf(array);
  }

  emit(value: Value, mask: Mask): void {
    if (this.known.has(value)) return;
    const lanes = isPure(value) ? this.operation(value) : this.effect(value, mask);
    if (lanes) this.known.set(value, this.strip.keep(lanes));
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
        return new Access(this, value, mask).load();
      case 'store':
        return new Access(this, value, mask).store(operands[1]);
      case 'update':
        return new Access(this, value, mask).update(operands.slice(1), around.used.has(value));
      case 'clear':
        return clear(strip.code, this.baseOf(value.array!), bytesOf(value.array!, strip.width));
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
