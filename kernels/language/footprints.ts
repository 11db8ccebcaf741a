// Which part of each array a part of the range can touch, so that a back end copies no more than that.
import { incomingValues, isPure, walk, type IdName, type Program, type Triple, type Value } from './ir.ts';
import { exactly, join, range, rangeOfOperation, type Range } from './range.ts';
import type { Ranges } from './ranges.ts';

/** The work-items, or the work-groups, from `first` to `last` along each axis. */
export interface Part {
  readonly first: Triple;
  readonly last: Triple;
}

export class Footprints {
  /** For each global array, its indices and their bounds over any launch. */
  private readonly accesses: { index: Value; bounds: Range }[][] = [];
  private readonly merged: Map<Value, Value[]>;
  private readonly prefix: string;

  /** Takes the program as the front end made it. */
  constructor({ main, local, arrays }: Program, { operands }: Ranges) {
    this.prefix = local ? 'group' : 'global';
    this.merged = incomingValues(main);
    for (const { slot } of arrays) if (slot >= 0) this.accesses[slot] = [];
    walk(main, (statement) => {
      if (statement.kind === 'loop') for (const phi of statement.head.values) this.merged.delete(phi);
      if (statement.kind !== 'value' || statement.array?.space !== 'global' || !operands.has(statement))
        return;
      this.accesses[statement.array.slot].push({
        index: statement.args[0],
        bounds: operands.get(statement)![0],
      });
    });
  }

  /** The elements from `start` up to `end` hold all that the part can touch. */
  window(
    slot: number,
    length: number,
    part: Part,
    inputs: ArrayLike<number>,
  ): { start: number; end: number } {
    const rangeOf = this.evaluator(part, inputs);
    let [start, end] = [length, 0];
    for (const { index, bounds } of this.accesses[slot]) {
      const { min, max } = rangeOf(index);
      start = Math.min(start, Math.floor(Math.max(min, bounds.min, 0)));
      end = Math.max(end, Math.floor(Math.min(max, bounds.max, length - 1)) + 1);
    }
    return start < end ? { start, end } : { start: 0, end: 0 };
  }

  private evaluator({ first, last }: Part, inputs: ArrayLike<number>): (value: Value) => Range {
    const known = new Map<Value, Range>();
    const rangeOf = (value: Value): Range => {
      if (value.op === 'const') return value.range;
      let result = known.get(value);
      if (!result) known.set(value, (result = evaluate(value)));
      return result;
    };
    const evaluate = (value: Value): Range => {
      if (value.op === 'input') return exactly(inputs[value.number]);
      if (value.op === 'id') {
        const axis = (value.name as IdName).startsWith(this.prefix) ? 'XYZ'.indexOf(value.name.at(-1)!) : -1;
        return axis < 0 ? value.range : range(first[axis], last[axis], true);
      }
      if (value.op === 'phi') return this.merged.get(value)?.map(rangeOf).reduce(join) ?? value.range;
      return isPure(value) ? rangeOfOperation(value, value.args.map(rangeOf)) : value.range;
    };
    return rangeOf;
  }
}
