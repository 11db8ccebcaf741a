// Moves what does not change in a loop out of it, and keeps it out.
//
// V8 computes a pure value as late as it can, even if that is within a loop. A store before the loop pins it there.
import { assign, Instruction, Local, ZEROS, type Code, type WasmType } from './code.ts';

interface Loop {
  readonly node: Instruction;
  /** The statements before it, which take what is moved out. */
  readonly before: Code[];
  readonly moved: Map<Code, Local>;
}

interface Nature {
  /** The type of the result, if the instruction is pure. */
  readonly type: WasmType | undefined;
  /** Whether it is no slower than fetching its result. */
  readonly cheap: boolean;
}

const natures = new Map<string, Nature>();

function natureOf(name: string): Nature {
  let nature = natures.get(name);
  if (!nature) {
    const [shape, operation] = name.split('.');
    const scalar = /^[if]\d+$/.test(shape);
    const tests =
      /^(any_true|all_true|bitmask)/.test(operation) ||
      (scalar && /^(eqz?|ne|[lg][te])(_|$)/.test(operation));
    const pure = operation && shape !== 'local' && !/^(load|store)/.test(operation);
    const lane = shape.startsWith('f') ? shape.slice(0, 3) : 'i32';
    const type = tests ? 'i32' : scalar ? shape : operation?.startsWith('extract') ? lane : 'v128';
    const cheap = scalar && (tests || /^(const|extend|wrap)/.test(operation));
    natures.set(name, (nature = { type: pure ? (type as WasmType) : undefined, cheap }));
  }
  return nature;
}

function isCheap(code: Code): boolean {
  return code instanceof Local || code === ZEROS || (natureOf(code.op).cheap && code.args.every(isCheap));
}

export function moveInvariants(body: Code[], pin: (local: Local) => Code): Code[] {
  return new Mover(body, pin).statements(body);
}

class Mover {
  private readonly loops: Loop[] = [];
  private readonly assignedIn = new Map<Instruction, Set<Local>>();
  /** What each local is, if it is set only once. */
  private readonly definitions = new Map<Local, Code | undefined>();
  /** How many loops are around each pure local that is set only once. */
  private readonly depths = new Map<Local, number>();
  private readonly pinned = new Set<Local>();
  private readonly pin: (local: Local) => Code;

  constructor(body: Code[], pin: (local: Local) => Code) {
    this.pin = pin;
    this.survey(body, []);
  }

  private survey(body: Code[], around: Set<Local>[]): void {
    for (let at = 0; at < body.length; at++) {
      const statement = body[at] as Instruction;
      const { local } = statement;
      if (local) {
        this.definitions.set(local, this.definitions.has(local) ? undefined : statement.args[0]);
        for (let depth = 0; depth < around.length; depth++) around[depth].add(local);
      } else if (statement.op === 'loop') {
        const assigned = new Set<Local>();
        this.assignedIn.set(statement, assigned);
        this.survey(statement.body!, [...around, assigned]);
      } else if (statement.body) this.survey(statement.body, around);
    }
  }

  statements(body: Code[]): Code[] {
    const { loops } = this;
    const result: Code[] = [];
    for (let at = 0; at < body.length; at++) {
      const statement = body[at] as Instruction;
      const { local } = statement;
      const depth = local && this.definitions.get(local) ? this.depthOf(statement.args[0]) : Infinity;
      if (local && depth < loops.length) {
        this.define(local, statement.args[0], depth);
        continue;
      }
      if (local && depth === loops.length) this.depths.set(local, depth);
      if (statement.op === 'loop') {
        loops.push({ node: statement, before: result, moved: new Map() });
        statement.body = this.statements(statement.body!);
        loops.pop();
      } else if (statement.op === 'block') {
        statement.body = this.statements(statement.body!);
      } else if (statement.op === 'if') {
        // The body of an `if` is seldom run, and stays as it is.
        statement.args[0] = this.expression(statement.args[0], loops.length);
      } else if (statement instanceof Instruction) {
        const moved = this.withOperands(statement, loops.length);
        if (local && depth === loops.length) this.definitions.set(local, moved.args[0]);
        result.push(moved);
        continue;
      }
      result.push(statement);
    }
    return result;
  }

  /** How many of the loops around this point a value must stay within. */
  private depthOf(code: Code): number {
    const { loops } = this;
    if (code instanceof Local) {
      let depth = loops.length;
      while (depth > 0 && !this.assignedIn.get(loops[depth - 1].node)!.has(code)) depth--;
      return Math.min(depth, this.depths.get(code) ?? depth);
    }
    if (code.op !== 'select' && !natureOf(code.op).type) return Infinity;
    let depth = 0;
    for (let at = 0; at < code.args.length; at++) depth = Math.max(depth, this.depthOf(code.args[at]));
    return depth;
  }

  private define(local: Local, code: Code, depth: number): void {
    const value = code instanceof Local ? code : this.withOperands(code, depth);
    this.loops[depth].before.push(assign(local, value));
    this.definitions.set(local, value);
    this.depths.set(local, depth);
  }

  /** Rewrites what is computed within `depth` loops. */
  private expression(code: Code, depth: number): Code {
    if (code instanceof Local) {
      this.keepOut(code, depth);
      return code;
    }
    const { type, cheap } = natureOf(code.op);
    const own = type && !cheap && code !== ZEROS ? this.depthOf(code) : depth;
    if (own >= depth) return this.withOperands(code, depth);
    const { moved } = this.loops[own];
    let local = moved.get(code);
    if (!local) {
      moved.set(code, (local = new Local(type!)));
      this.define(local, code, own);
    }
    this.keepOut(local, depth);
    return local;
  }

  /** Instructions may be shared, so one is copied if its operands change. */
  private withOperands(code: Instruction, depth: number): Instruction {
    let args: Code[] | undefined;
    for (let at = 0; at < code.args.length; at++) {
      const arg = this.expression(code.args[at], depth);
      if (arg !== code.args[at]) (args ??= code.args.slice())[at] = arg;
    }
    return args ? code.with(args) : code;
  }

  private keepOut(code: Code, depth: number): void {
    if (code instanceof Instruction) return code.args.forEach((arg) => this.keepOut(arg, depth));
    const definition = this.definitions.get(code);
    // A shuffle of loads cannot move, but V8 would still put off the shuffle.
    const mayBeDelayed = this.depths.has(code) || (definition && natureOf(definition.op).type === 'v128');
    if (!definition || !mayBeDelayed || this.pinned.has(code)) return;
    const own = this.depthOf(code);
    if (own >= depth) return;
    if (isCheap(definition)) return this.keepOut(definition, depth);
    this.pinned.add(code);
    this.loops[own].before.push(this.pin(code));
  }
}
