// WebAssembly instructions as trees, which can be rearranged before they are encoded.

export type WasmType = 'i32' | 'i64' | 'f32' | 'f64' | 'v128';

export class Local {
  readonly op = 'local.get';
  readonly type: WasmType;
  /** Whether it belongs to the loops around the kernel's body, rather than to one sub-group's run of it. */
  outer = false;
  /** The same value in every lane, if that is at hand. */
  splat: Local | undefined = undefined;

  constructor(type: WasmType) {
    this.type = type;
  }
}

export class Instruction {
  readonly op: string;
  readonly args: Code[];
  /** A constant, the offset of a memory access, or the index of a function. */
  number = 0;
  /** What follows that: a lane, or the sixteen bytes of a shuffle or a vector. */
  bytes: ArrayLike<number> | undefined = undefined;
  local: Local | undefined = undefined;
  /** The blocks and loops that a branch leads to. */
  targets: Instruction[] | undefined = undefined;
  body: Code[] | undefined = undefined;

  constructor(op: string, args: Code[]) {
    this.op = op;
    this.args = args;
  }

  /** The same on other operands. */
  with(args: Code[]): Instruction {
    const copy = new Instruction(this.op, args);
    copy.number = this.number;
    copy.bytes = this.bytes;
    copy.local = this.local;
    copy.targets = this.targets;
    return copy;
  }
}

export type Code = Local | Instruction;

export function op(name: string, ...args: Code[]): Instruction {
  return new Instruction(name, args);
}

export function withNumber(name: string, number: number, ...args: Code[]): Instruction {
  const instruction = new Instruction(name, args);
  instruction.number = number;
  return instruction;
}

export function withBytes(instruction: Instruction, bytes: ArrayLike<number>): Instruction {
  instruction.bytes = bytes;
  return instruction;
}

export function i32(number: number): Instruction {
  return withNumber('i32.const', number | 0);
}

export function f64(number: number): Instruction {
  return withNumber('f64.const', number);
}

export function vector({ buffer }: Int32Array | Float32Array | Float64Array): Instruction {
  return withBytes(op('v128.const'), new Uint8Array(buffer));
}

export const ZEROS = vector(new Int32Array(4));

/** Picks four 32-bit lanes: 0 to 3 from `a`, and 4 to 7 from `b`. */
export function shuffle(a: Code, b: Code, lanes: number[]): Instruction {
  return withBytes(
    op('i8x16.shuffle', a, b),
    lanes.flatMap((lane) => [4 * lane, 4 * lane + 1, 4 * lane + 2, 4 * lane + 3]),
  );
}

export function isWide(code: Code): boolean {
  if (code instanceof Local) return code.type === 'i64';
  return code.op === 'select' ? isWide(code.args[0]) : code.op.startsWith('i64.');
}

/** A sum in the size of `a`. An i32 counts as unsigned. */
export function plus(a: Code, b: Code): Instruction {
  return isWide(a) ? op('i64.add', a, isWide(b) ? b : op('i64.extend_i32_u', b)) : op('i32.add', a, b);
}

/** `whenSet` where the mask's bits are set. They agree within each 32-bit lane, so the result is the same anywhere. */
export function pick(whenSet: Code, otherwise: Code, mask: Code): Instruction {
  return op('i32x4.relaxed_laneselect', whenSet, otherwise, mask);
}

export function branch(target: Instruction, condition?: Code): Instruction {
  const instruction = condition ? op('br_if', condition) : op('br');
  instruction.targets = [target];
  return instruction;
}

export function assign(local: Local, value: Code): Instruction {
  const instruction = op('local.set', value);
  instruction.local = local;
  return instruction;
}

/** Collects the statements of a function. */
export class Assembler {
  body: Code[] = [];

  emit(code: Code): void {
    this.body.push(code);
  }

  set(local: Local, value: Code): void {
    this.body.push(assign(local, value));
  }

  variable(type: WasmType, first: Code): Local {
    const local = new Local(type);
    this.set(local, first);
    return local;
  }

  /** Something that is cheap to use many times, and has the value that `code` has here. */
  keep(type: WasmType, code: Code): Code {
    return code instanceof Local || code.op.endsWith('.const') ? code : this.variable(type, code);
  }

  increase(local: Local, by: Code): void {
    this.set(local, plus(local, by));
  }

  block(build: (end: Instruction) => void): void {
    this.structure(op('block'), build);
  }

  loop(build: (start: Instruction) => void): void {
    this.structure(op('loop'), build);
  }

  if(condition: Code, build: () => void): void {
    this.structure(op('if', condition), build);
  }

  /** Gives what `build` emits, without emitting it here. */
  capture(build: () => void): Code[] {
    const outer = this.body;
    const body = (this.body = []);
    build();
    this.body = outer;
    return body;
  }

  private structure(structure: Instruction, build: (structure: Instruction) => void): void {
    structure.body = this.capture(() => build(structure));
    this.body.push(structure);
  }
}
