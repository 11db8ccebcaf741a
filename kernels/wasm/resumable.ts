// Turns code that suspends into a state machine, so that the sub-groups of a work-group can take turns.
import type { Value } from '../language/ir.ts';
import { assign, branch, i32, Instruction, Local, op, withNumber, type Code } from './code.ts';

const SIZES = { i32: 4, f32: 4, i64: 8, f64: 8, v128: 16 };

/** A statement at which a sub-group gives way, in `call`. Only blocks and loops may enclose it. */
export class Suspension extends Instruction {
  readonly call: Value | undefined;

  constructor(call: Value | undefined) {
    super('suspend', []);
    this.call = call;
  }
}

export interface Machine {
  /** Runs the sub-group whose record is at `record` until it next suspends. */
  readonly code: Code;
  /** The size of a record, which starts with the sub-group's state: 0 at first. */
  readonly recordBytes: number;
  /** The call in which a sub-group waits, by its state. */
  readonly calls: (Value | undefined)[];
}

/** `body` must not reach its end. */
export function makeResumable(body: Code[], record: Local, reserved: number): Machine {
  // Each segment starts where the block of the same number ends.
  const segments: Code[][] = [[]];
  const calls: Machine['calls'] = [];
  const segmentOf = new Map<Instruction, number>();
  const leave = op('block');
  const flatten = (statements: Code[]): void => {
    for (const statement of statements) {
      if (statement instanceof Suspension) {
        segments.at(-1)!.push(withNumber('i32.store', 0, record, i32(segments.length)), branch(leave));
        calls[segments.push([]) - 1] = statement.call;
      } else if (statement instanceof Local || !suspends(statement)) {
        segments.at(-1)!.push(statement);
      } else {
        if (statement.op === 'loop') segmentOf.set(statement, segments.push([]) - 1);
        flatten(statement.body!);
        if (statement.op === 'block') segmentOf.set(statement, segments.push([]) - 1);
      }
    }
  };
  flatten(body);

  const { offsets, recordBytes } = layOut(localsAcross(segments), reserved);
  const state = new Local('i32');
  const dispatch = op('loop');
  const starts = segments.map(() => op('block'));
  const rewrite = (code: Code): Code => {
    if (code instanceof Local)
      return offsets.has(code) ? withNumber(`${code.type}.load`, offsets.get(code)!, record) : code;
    const args = code.args.map(rewrite);
    const { local, targets } = code;
    if (local && offsets.has(local))
      return withNumber(`${local.type}.store`, offsets.get(local)!, record, args[0]);
    if (code.body) {
      // Branches refer to this very structure.
      code.args.splice(0, args.length, ...args);
      code.body = code.body.map(rewrite);
      return code;
    }
    const copy = Object.assign(new Instruction(code.op, args), code, { args });
    const segment = targets && segmentOf.get(targets[0]);
    if (segment === undefined) return copy;
    copy.targets = [targets![0].op === 'loop' ? dispatch : starts[segment]];
    return targets![0].op === 'loop'
      ? Object.assign(op('block'), { body: [assign(state, i32(segment)), copy] })
      : copy;
  };
  let nested: Code[] = [Object.assign(op('br_table', state), { targets: starts })];
  segments.forEach((segment, at) => {
    starts[at].body = nested;
    nested = [starts[at], ...segment.map(rewrite)];
  });
  dispatch.body = nested;
  leave.body = [assign(state, withNumber('i32.load', 0, record)), dispatch];
  return { code: leave, recordBytes, calls };
}

function suspends(code: Code): boolean {
  return code instanceof Suspension || (code instanceof Instruction && !!code.body?.some(suspends));
}

/** The locals that more than one segment uses, which must live in the record. */
function localsAcross(segments: Code[][]): Set<Local> {
  const home = new Map<Local, number>();
  const across = new Set<Local>();
  segments.forEach((segment, at) => {
    const visit = (code: Code): void => {
      if (code instanceof Local) {
        if (!home.has(code)) home.set(code, at);
        if (home.get(code) !== at && !code.outer) across.add(code);
        return;
      }
      if (code.local) visit(code.local);
      code.args.forEach(visit);
      code.body?.forEach(visit);
    };
    segment.forEach(visit);
  });
  return across;
}

function layOut(locals: Set<Local>, reserved: number): { offsets: Map<Local, number>; recordBytes: number } {
  const offsets = new Map<Local, number>();
  let size = reserved;
  for (const local of [...locals].sort((a, b) => SIZES[b.type] - SIZES[a.type])) {
    offsets.set(local, size);
    size += SIZES[local.type];
  }
  return { offsets, recordBytes: Math.ceil(size / 16) * 16 };
}
