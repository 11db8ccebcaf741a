// Builds PTX text. Registers are untyped bits, so that no operation needs a cast.
import type { Type } from '../../language/ir.ts';

export type Register = `%${string}`;
export type Operand = string | number;
type Bank = 'pred' | 'b32' | 'b64';

const PREFIXES = { pred: 'p', b32: 'r', b64: 'd' };

export function bankOf(type: Type): Bank {
  return type === 'bool' ? 'pred' : type === 'f64' ? 'b64' : 'b32';
}

/** PTX's name for a type. */
export function suffixOf(type: Type): string {
  return type === 'bool' ? 'pred' : type === 'i32' ? 's32' : type;
}

/** The kind of register that an instruction writes. */
function resultOf(instruction: string): Bank {
  if (/^setp|\.pred$/.test(instruction)) return 'pred';
  if (instruction.startsWith('match')) return 'b32';
  const [size] = /(?<=\.[bsuf])\d+/.exec(instruction)!;
  return size === '64' || instruction.includes('.wide') ? 'b64' : 'b32';
}

export function literal(number: number, type: Type): string {
  if (type !== 'f32' && type !== 'f64') return `${number}`;
  const bytes = Buffer.from((type === 'f32' ? Float32Array : Float64Array).of(number).buffer);
  return `0${type === 'f32' ? 'f' : 'd'}${bytes.reverse().toString('hex')}`;
}

export class Code {
  private readonly sections = { prologue: [] as string[], body: [] as string[], cold: [] as string[] };
  private lines = this.sections.body;
  private readonly counts = { pred: 0, b32: 0, b64: 0 };
  private readonly invariants = new Map<unknown, Register>();
  private labels = 0;

  register(bank: Bank): Register {
    return `%${PREFIXES[bank]}${this.counts[bank]++}`;
  }

  emit(instruction: string, ...operands: Operand[]): void {
    this.lines.push(`  ${`${instruction} ${operands.join(', ')}`.trim()};`);
  }

  /** Runs an instruction into a new register. */
  op(instruction: string, ...operands: Operand[]): Register {
    const result = this.register(resultOf(instruction));
    this.emit(instruction, result, ...operands);
    return result;
  }

  /** The low and the high half of 64 bits. */
  split(wide: Register): Register[] {
    const halves = [this.register('b32'), this.register('b32')];
    this.emit('mov.b64', `{${halves.join(', ')}}`, wide);
    return halves;
  }

  constant(number: number, type: Type): Register {
    const text = literal(number, type);
    return this.invariant(type + text, () => this.op(`mov.${suffixOf(type)}`, text));
  }

  /** A value that is computed once, as the thread starts. */
  invariant(key: unknown, make: () => Register): Register {
    if (!this.invariants.has(key)) this.invariants.set(key, this.within(this.sections.prologue, make));
    return this.invariants.get(key)!;
  }

  label(): string {
    return `$L${this.labels++}`;
  }

  place(label = this.label()): string {
    this.lines.push(`${label}:`);
    return label;
  }

  /** A condition is a predicate, perhaps after `!`. */
  jump(label: string, condition?: string): void {
    this.emit(condition ? `@${condition} bra` : 'bra', label);
  }

  if(condition: Register, body: () => void): void {
    const end = this.label();
    this.jump(end, `!${condition}`);
    body();
    this.place(end);
  }

  /** Repeats `body` for as long as `test` gives true. */
  while(test: () => Register, body: () => void): void {
    const [head, end] = [this.place(), this.label()];
    this.jump(end, `!${test()}`);
    body();
    this.jump(head);
    this.place(end);
  }

  /** Puts code that seldom runs, and does not come back, out of the way. Gives its label. */
  cold(body: () => void): string {
    const lines: string[] = [];
    this.within(lines, () => {
      this.place();
      body();
    });
    this.sections.cold.push(...lines);
    return lines[0].slice(0, -1);
  }

  private within<T>(section: string[], build: () => T): T {
    const outer = this.lines;
    this.lines = section;
    const result = build();
    this.lines = outer;
    return result;
  }

  text(): string {
    const { prologue, body, cold } = this.sections;
    const registers = Object.entries(PREFIXES).map(
      ([bank, prefix]) => `  .reg .${bank} %${prefix}<${this.counts[bank as Bank] + 1}>;`,
    );
    return [...registers, ...prologue, ...body, '  ret;', ...cold].join('\n');
  }
}
