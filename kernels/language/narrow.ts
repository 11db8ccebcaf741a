// Gives each value the cheapest machine type that keeps JavaScript's result, and inlines the math library.
import type { Precision, ReduceOp } from '../kernel.ts';
import { mathFunction } from '../library/math.ts';
import { Demands, integerTypeFor } from './demands.ts';
import {
  isFloat,
  isPure,
  Value,
  type Block,
  type Construct,
  type KernelArray,
  type Label,
  type Op,
  type Program,
  type Region,
  type Type,
} from './ir.ts';
import { Output } from './output.ts';
import {
  ANY_BOOLEAN,
  ANY_NUMBER,
  ANY_SINGLE,
  convertedRange,
  isConstant,
  rangeOfOperation,
  wholeWithin,
  type Range,
} from './range.ts';
import { analyseRanges, type Ranges } from './ranges.ts';
import { sourceOfHelper } from './source.ts';
import { translateFunction } from './translate.ts';

/** Untyped code, with its analyses. */
interface Analysed {
  readonly main: Block;
  readonly ranges: Ranges;
  readonly demands: Demands;
}

export function narrow(program: Program, ranges: Ranges): Program {
  const { main, aliased, reduction } = program;
  const output = new Output(program.arrays.slice());
  const narrower = new Narrower({ main, ranges, demands: new Demands(main, ranges) }, output);
  narrower.isFixed = (array) => !array.written && !(aliased && array.space === 'global');
  if (reduction) narrower.resultType = resultTypeOf(reduction, ranges);
  const end = narrower.label(main.end);
  return {
    ...program,
    arrays: output.arrays,
    main: { kind: 'block', body: narrower.region(main.body), end },
  };
}

function resultTypeOf(reduction: ReduceOp, { operands }: Ranges): Type {
  if (reduction === 'sum' || reduction === 'product') return 'f64';
  if (reduction === 'all' || reduction === 'any') return 'bool';
  if (reduction !== 'min' && reduction !== 'max') return 'i32';
  const results = [...operands].filter(([{ op }]) => op === 'result').map(([, [range]]) => range);
  const integer = results.some((r) => r.minusZero) ? undefined : integerTypeFor(...results);
  return integer ?? (results.every((r) => r.single) ? 'f32' : 'f64');
}

const library = new Map<string, Analysed & { parameters: Value[] }>();

function libraryFunction(name: string, type: Precision): Analysed & { parameters: Value[] } {
  let analysed = library.get(name + type);
  if (!analysed) {
    const { main, parameters } = translateFunction(sourceOfHelper(mathFunction(name, type)!), type);
    for (const parameter of parameters) parameter.range = type === 'f32' ? ANY_SINGLE : ANY_NUMBER;
    const ranges = analyseRanges(main);
    library.set(name + type, (analysed = { main, parameters, ranges, demands: new Demands(main, ranges) }));
  }
  return analysed;
}

class Narrower {
  /** Whether an array stays as it is throughout the launch. */
  isFixed: (array: KernelArray) => boolean = () => true;
  resultType: Type = 'f64';
  private readonly typed = new Map<Value, Value>();
  private readonly labels = new Map<Label, Label>();
  private readonly ranges: Ranges;
  private readonly demands: Demands;
  private readonly output: Output;

  constructor({ ranges, demands }: Analysed, output: Output) {
    this.ranges = ranges;
    this.demands = demands;
    this.output = output;
  }

  label(label: Label): Label {
    const values = this.kept(label).map((phi) => this.stored(phi));
    this.labels.set(label, { values });
    return this.labels.get(label)!;
  }

  region({ body, exit }: Region): Region {
    return this.output.nested(() => {
      for (const statement of body) {
        if (statement.kind !== 'value') {
          if (!this.construct(statement)) return;
        } else if (!isPure(statement)) {
          this.typed.set(statement, this.effect(statement));
        } else if (this.isNeeded(statement)) {
          this.typed.set(statement, this.operation(statement));
        }
      }
      if (exit)
        this.output.region.exit = {
          label: this.labels.get(exit.label)!,
          args: this.passed(exit.label, exit.args),
        };
    });
  }

  private isNeeded(value: Value): boolean {
    return this.demands.isUsed(value) && !isConstant(value.range);
  }

  private kept(label: Label): Value[] {
    return label.values.filter((phi) => this.isNeeded(phi));
  }

  private passed(label: Label, args: Value[]): Value[] {
    const { values } = this.labels.get(label)!;
    return this.kept(label).map((phi, at) => this.as(args[label.values.indexOf(phi)], values[at].type));
  }

  /** A typed twin of a phi, an input or an id. */
  private stored(value: Value): Value {
    const type = this.demands.storageType(value);
    // Ids and inputs arrive whole, or as f64.
    const own = value.op === 'phi' || (type !== 'f32' && integerTypeFor(value.range) === type) ? type : 'f64';
    const twin = value.copy([], own);
    twin.range = convertedRange(own, value.range);
    this.typed.set(value, twin);
    return twin;
  }

  private get(value: Value): Value {
    const { range } = value;
    if (value.op !== 'const' && !isConstant(range)) return this.typed.get(value) ?? this.stored(value);
    const type = range.boolean ? 'bool' : ((range.minusZero ? undefined : integerTypeFor(range)) ?? 'f64');
    return this.output.constant(value.op === 'const' ? value.number : range.min, type);
  }

  private as(value: Value, type: Type): Value {
    return this.output.coerce(this.get(value), type);
  }

  /** Gives whether control can get past the construct. */
  private construct(construct: Construct): boolean {
    const end = this.label(construct.end);
    const results = this.output.construct(this.rebuilt(construct, end));
    if (results) this.kept(construct.end).forEach((phi, at) => this.typed.set(phi, results[at]));
    return results !== undefined;
  }

  private rebuilt(construct: Construct, end: Label): Construct {
    if (construct.kind === 'block') return { kind: 'block', body: this.region(construct.body), end };
    if (construct.kind === 'loop') {
      const head = this.label(construct.head);
      const initial = this.passed(construct.head, construct.initial);
      return { kind: 'loop', head, initial, body: this.region(construct.body), end, site: construct.site };
    }
    const { whenTrue, whenFalse } = construct;
    const reached = [whenTrue, whenFalse].filter((region) => this.ranges.reached.has(region));
    if (reached.length === 1) return { kind: 'block', body: this.region(reached[0]), end };
    const test = this.as(construct.test, 'bool');
    return { kind: 'if', test, whenTrue: this.region(whenTrue), whenFalse: this.region(whenFalse), end };
  }

  private operation(value: Value): Value {
    const { op, args, range } = value;
    const { output, demands } = this;
    const apply = (type: Type, as: Type = type, name: Op = op): Value =>
      output.pure(
        name,
        type,
        args.map((arg) => this.as(arg, as)),
        convertedRange(type, range),
      );
    const integer = demands.integerType(value);
    if (integer) return op === 'floor' || op === 'trunc' ? this.as(args[0], integer) : apply(integer);
    const float = value.type === 'f32' ? 'f32' : 'f64';
    switch (op) {
      case 'convert':
        return this.as(args[0], value.type);
      case 'select': {
        const type = demands.storageType(value);
        return output.select(this.as(args[0], 'bool'), this.as(args[1], type), this.as(args[2], type));
      }
      case 'add':
      case 'sub':
      case 'mul':
      case 'sqrt':
        return apply(demands.roundsOnce(value) ? 'f32' : float);
      case 'div':
        return this.divide(value, demands.roundsOnce(value) ? 'f32' : float);
      case 'rem':
        return this.remainder(value, float);
      case 'math':
        return this.call(value.name, float, args);
      case 'imul':
        return apply('i32', 'i32', 'mul');
      case 'eq':
      case 'ne':
      case 'lt':
      case 'le':
        return apply('bool', this.commonType(args));
      case 'min':
      case 'max':
        return apply(this.commonType(args));
      case 'abs': {
        const type = this.commonType(args);
        if (type === 'u32') return this.get(args[0]);
        // The magnitude of the least i32 is a u32.
        if (type !== 'i32' || integerTypeFor(range) === 'i32') return apply(type);
        return output.coerce(apply(type), 'u32');
      }
      case 'floor':
      case 'ceil':
      case 'trunc':
        return isFloat(this.get(args[0]).type) ? apply(this.get(args[0]).type) : this.get(args[0]);
      case 'neg':
        return apply(this.get(args[0]).type === 'f32' ? 'f32' : float);
      default:
        return apply(value.type);
    }
  }

  /** The cheapest type that holds all the operands as they are. */
  private commonType(args: Value[]): Type {
    const typed = args.map((arg) => this.get(arg));
    const floats = typed.filter(({ type }) => isFloat(type));
    const integer = floats.length === 0 ? integerTypeFor(...typed.map(({ range }) => range)) : undefined;
    const single = typed.every(({ range }) => range.single) && floats.some(({ type }) => type === 'f32');
    return integer ?? (single ? 'f32' : 'f64');
  }

  private float(op: Op, type: Type, ...args: Value[]): Value {
    const range = rangeOfOperation(
      new Value(op, type, args),
      args.map((arg) => arg.range),
    );
    return this.output.pure(op, type, args, range);
  }

  private divide({ args, range }: Value, type: Type): Value {
    const [a, b] = args.map((arg) => this.as(arg, type));
    const inverse = isPowerOfTwo(b) ? this.output.constant(1 / b.number, type) : undefined;
    return this.output.pure(inverse ? 'mul' : 'div', type, [a, inverse ?? b], convertedRange(type, range));
  }

  private remainder(value: Value, type: Precision): Value {
    const [x, y] = this.ranges.operands.get(value)!;
    const [a, b] = value.args.map((arg) => this.as(arg, type));
    const most = type === 'f32' ? 2 ** 24 - 1 : Number.MAX_SAFE_INTEGER;
    const fits = (r: Range): boolean => r.whole && r.min >= -most && r.max <= most;
    const exact = (isPowerOfTwo(b) && b.number >= 1) || (fits(x) && fits(y));
    if (!exact) return this.call('rem', type, value.args);
    const quotient = this.float('trunc', type, this.divide(new Value('div', type, value.args), type));
    const { output } = this;
    // Unlike the remainder, this difference is never −0.
    const rest = output.pure('sub', type, [a, this.float('mul', type, quotient, b)], {
      ...value.range,
      minusZero: false,
    });
    if (!value.range.minusZero || !this.demands.needsSignOfZero(value)) return rest;
    const zero = output.constant(0, type);
    return output.select(
      output.pure('eq', 'bool', [rest, zero], ANY_BOOLEAN),
      this.float('mul', type, a, zero),
      rest,
    );
  }

  private call(name: string, type: Precision, args: Value[]): Value {
    const analysed = libraryFunction(name, type);
    const inner = new Narrower(analysed, this.output);
    analysed.parameters.forEach((parameter, at) => inner.typed.set(parameter, this.as(args[at], type)));
    inner.construct(analysed.main);
    return inner.as(analysed.main.end.values[0], type);
  }

  private effect(effect: Value): Value {
    const { op, args, array } = effect;
    const { output } = this;
    if (array && op !== 'clear') return this.access(effect, array);
    if (op === 'shuffle') {
      const term = this.get(args[0]);
      return output.add(effect.copy([term, this.index(args[1])], term.type));
    }
    if (op === 'reduce' || op === 'scan') {
      let { type } = effect;
      const own = this.commonType(args);
      if (effect.name === 'min' || effect.name === 'max') type = own;
      else if (effect.name === 'add' && type === 'f64' && !isFloat(own))
        type = integerTypeFor(effect.range) ?? type;
      return output.add(effect.copy([this.as(args[0], type)], type));
    }
    return output.add(
      effect.copy(args.map((arg) => this.as(arg, op === 'result' ? this.resultType : 'f64'))),
    );
  }

  private index(value: Value): Value {
    const index = this.get(value);
    return index.type === 'bool' ? this.output.coerce(index, 'i32') : index;
  }

  private access(effect: Value, array: KernelArray): Value {
    const { op, args, name } = effect;
    const { element, length } = array;
    const [where] = this.ranges.operands.get(effect)!;
    const type = op === 'update' && name === 'add' ? this.demands.additionType(effect) : element.type;
    const operands = args
      .slice(1)
      .map((arg) => (op === 'store' && element.clamped ? this.clamp(arg) : this.as(arg, type)));
    const checked = !wholeWithin(where, 0, length.range.min - 1);
    const access = effect.copy([checked ? this.index(args[0]) : this.as(args[0], 'i32'), ...operands]);
    access.checked = checked;
    if (array.table) access.array = this.output.table(array);
    if (op !== 'store') access.array!.read = true;
    return op === 'load' && this.isFixed(array) ? this.output.share(access) : this.output.add(access);
  }

  private clamp(value: Value): Value {
    const { output } = this;
    const type = this.commonType([value]);
    const within = (op: Op, term: Value, bound: number): Value => {
      const limit = output.constant(bound, type);
      const range: Range = rangeOfOperation(new Value(op, 'f64'), [term.range, limit.range]);
      return output.pure(op, type, [term, limit], range);
    };
    const clamped = within('min', within('max', this.as(value, type), 0), 255);
    const whole = isFloat(type)
      ? output.pure('nearest', type, [clamped], { ...clamped.range, min: 0, max: 255 })
      : clamped;
    return output.coerce(whole, 'i32');
  }
}

/** Whether a value is a constant whose inverse is exact in either float type. */
function isPowerOfTwo({ op, number }: Value): boolean {
  const exponent = Math.round(Math.log2(Math.abs(number)));
  return op === 'const' && Math.abs(exponent) < 126 && 2 ** exponent === Math.abs(number);
}
