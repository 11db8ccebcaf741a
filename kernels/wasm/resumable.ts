// Turns code that suspends into a state machine, so that the sub-groups of a work-group can take turns.
import type { Value } from '../language/ir.ts';
import { assign, branch, i32, Instruction, Local, op, withNumber, type Code } from './code.ts';
import { Records } from './records.ts';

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

  const records = new Records(segments, record, reserved);
  const state = new Local('i32');
  const dispatch = op('loop');
  const starts = segments.map(() => op('block'));
  const retarget = (code: Code): Code => {
    if (code instanceof Local) return code;
    const { body, targets } = code;
    if (body) code.body = body.map(retarget);
    const segment = targets && segmentOf.get(targets[0]);
    if (segment === undefined) return code;
    const goesBack = targets![0].op === 'loop';
    code.targets = [goesBack ? dispatch : starts[segment]];
    return goesBack ? Object.assign(op('block'), { body: [assign(state, i32(segment)), code] }) : code;
  };
  let nested: Code[] = [Object.assign(op('br_table', state), { targets: starts })];
  segments.forEach((segment, at) => {
    starts[at].body = nested;
    nested = [starts[at], ...segment.map((code) => retarget(records.rewrite(code)))];
  });
  dispatch.body = nested;
  leave.body = [assign(state, withNumber('i32.load', 0, record)), dispatch];
  return { code: leave, recordBytes: records.bytes, calls };
}

function suspends(code: Code): boolean {
  return code instanceof Suspension || (code instanceof Instruction && !!code.body?.some(suspends));
}
