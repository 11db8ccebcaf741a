// Writes a module of one function, as bytes or as text.
//
// Only wasmati's table of opcodes is used, and bundled: loading the rest takes longer than compiling a kernel.
import { nameToOpcode } from '../../node_modules/wasmati/build/instruction/opcodes.js';
import { isWide, Local, type Code, type Instruction, type WasmType } from './code.ts';

const TYPE_CODES: Record<WasmType, number> = { i32: 0x7f, i64: 0x7e, f32: 0x7d, f64: 0x7c, v128: 0x7b };
const Section = { types: 1, imports: 2, functions: 3, memories: 5, exports: 7, code: 10 } as const;
const [FUNCTION_TYPE, NO_RESULT, END, BRANCH_TABLE] = [0x60, 0x40, 0x0b, 0x0e];
const [IS_FUNCTION, IS_MEMORY, HAS_MAXIMUM, IS_WIDE] = [0, 2, 1, 4];

export interface MemoryType {
  /** Whether addresses have 64 bits. The encoder widens one that has 32. */
  readonly wide: boolean;
  readonly pages: number;
}

/** A function that takes nothing and gives an i32. Each import takes f64s and gives an i32. */
export interface Module {
  readonly body: Code[];
  readonly imports: readonly { name: string; parameters: number }[];
}

function unsigned(bytes: number[], number: number): number[] {
  for (; number > 127; number >>>= 7) bytes.push((number & 127) | 128);
  bytes.push(number);
  return bytes;
}

function signed(bytes: number[], number: number): void {
  for (; number > 63 || number < -64; number = Math.floor(number / 128)) bytes.push((number & 127) | 128);
  bytes.push(number & 127);
}

function sized(bytes: number[]): number[] {
  return unsigned([], bytes.length).concat(bytes);
}

function list(entries: number[][]): number[] {
  return unsigned([], entries.length).concat(...entries);
}

function text(name: string): number[] {
  return sized([...Buffer.from(name)]);
}

export function encode(
  { body, imports }: Module,
  { wide, pages }: MemoryType,
  memory: 'own' | 'imported',
): Uint8Array<ArrayBuffer> {
  const functionType = (parameters: number): number[] => [
    FUNCTION_TYPE,
    ...sized(new Array<number>(parameters).fill(TYPE_CODES.f64)),
    ...sized([TYPE_CODES.i32]),
  ];
  const section = (id: number, entries: number[][]): number[] => [id].concat(sized(list(entries)));
  const limits = unsigned(unsigned([HAS_MAXIMUM + (wide ? IS_WIDE : 0)], pages), pages);
  const own = memory === 'own';
  const code = encodeFunction(body, wide);
  const codeStart = unsigned([1], code.length);
  const head = Uint8Array.from(
    [0, ...Buffer.from('asm'), 1, 0, 0, 0].concat(
      section(Section.types, [functionType(0), ...imports.map(({ parameters }) => functionType(parameters))]),
      section(Section.imports, [
        ...(own ? [] : [[...text('host'), ...text('memory'), IS_MEMORY, ...limits]]),
        ...imports.map(({ name }, at) => [...text('host'), ...text(name), IS_FUNCTION, at + 1]),
      ]),
      section(Section.functions, [[0]]),
      section(Section.memories, own ? [limits] : []),
      section(Section.exports, [
        [...text('run'), IS_FUNCTION, imports.length],
        [...text('memory'), IS_MEMORY, 0],
      ]),
      unsigned([Section.code], codeStart.length + code.length),
      codeStart,
    ),
  );
  return Buffer.concat([head, code]);
}

interface Encoding {
  readonly opcode: number[];
  readonly accessesMemory: boolean;
}

const encodings = new Map<string, Encoding>();

function encodingOf(name: string): Encoding {
  let encoding = encodings.get(name);
  if (!encoding) {
    const code = name === 'br_table' ? BRANCH_TABLE : nameToOpcode[name as keyof typeof nameToOpcode];
    const opcode = typeof code === 'number' ? [code] : unsigned([code[0]], code[1]);
    encodings.set(name, (encoding = { opcode, accessesMemory: /\.(load|store)/.test(name) }));
  }
  return encoding;
}

function encodeFunction(body: Code[], wide: boolean): Uint8Array {
  const bytes: number[] = [];
  const locals = new Map<Local, number>();
  const enclosing: Instruction[] = [];
  const [get, widen] = ['local.get', 'i64.extend_i32_u'].map((name) => encodingOf(name).opcode[0]);
  const writeLocal = (local: Local): void => {
    let index = locals.get(local);
    if (index === undefined) locals.set(local, (index = locals.size));
    unsigned(bytes, index);
  };
  const write = (code: Code): void => {
    if (code instanceof Local) {
      bytes.push(get);
      return writeLocal(code);
    }
    const { opcode, accessesMemory } = encodingOf(code.op);
    const { args } = code;
    for (let at = 0; at < args.length; at++) {
      write(args[at]);
      if (at === 0 && accessesMemory && wide && !isWide(args[0])) bytes.push(widen);
    }
    for (let at = 0; at < opcode.length; at++) bytes.push(opcode[at]);
    if (code.local) return writeLocal(code.local);
    if (code.body) {
      bytes.push(NO_RESULT);
      enclosing.push(code);
      code.body.forEach(write);
      enclosing.pop();
      bytes.push(END);
    } else if (code.targets) {
      if (code.op === 'br_table') unsigned(bytes, code.targets.length - 1);
      for (const target of code.targets)
        unsigned(bytes, enclosing.length - 1 - enclosing.lastIndexOf(target));
    } else if (accessesMemory) {
      // The 0 promises no alignment.
      bytes.push(0);
      unsigned(bytes, code.number);
    } else if (code.op === 'i32.const' || code.op === 'i64.const') signed(bytes, code.number);
    else if (code.op === 'f32.const') bytes.push(...new Uint8Array(Float32Array.of(code.number).buffer));
    else if (code.op === 'f64.const') bytes.push(...new Uint8Array(Float64Array.of(code.number).buffer));
    else if (code.op === 'call') unsigned(bytes, code.number);
    if (code.bytes) for (let at = 0; at < code.bytes.length; at++) bytes.push(code.bytes[at]);
  };
  body.forEach(write);
  const declarations = unsigned([], locals.size);
  for (const { type } of locals.keys()) declarations.push(1, TYPE_CODES[type]);
  return Buffer.concat([new Uint8Array(declarations), new Uint8Array(bytes), Uint8Array.of(END)]);
}

/** The function in the folded form of WebAssembly's text format. */
export function listing({ body }: Module): string {
  const names = new Map<Code, string>();
  const nameOf = (code: Code): string => {
    if (!names.has(code)) names.set(code, `$${code instanceof Local ? code.type : code.op}_${names.size}`);
    return names.get(code)!;
  };
  const show = (code: Code, indent: string): string => {
    if (code instanceof Local) return `(local.get ${nameOf(code)})`;
    const words = [code.op];
    if (code.body) words.push(nameOf(code));
    if (code.local) words.push(nameOf(code.local));
    if (code.targets) words.push(...code.targets.map(nameOf));
    if (code.op === 'v128.const') words.push('i8x16');
    else if (code.op.endsWith('.const') || code.op === 'call') words.push(String(code.number));
    else if (code.number) words.push(`offset=${code.number}`);
    if (code.bytes) words.push(Array.from(code.bytes).join(' '));
    words.push(...code.args.map((arg) => show(arg, indent)));
    const inner = (code.body ?? [])
      .map((statement) => `\n${indent}  ${show(statement, `${indent}  `)}`)
      .join('');
    return `(${words.join(' ')}${code.op === 'if' ? ` (then${inner})` : inner})`;
  };
  return `(func (export "run") (result i32)${body.map((statement) => `\n  ${show(statement, '  ')}`).join('')})`;
}
