// Makes a program's module: the loops over a part of the range, around the kernel's body.
import {
  combinerOf,
  jumpsIn,
  regionsOf,
  resultType,
  usedValues,
  walk,
  type KernelArray,
  type Program,
  type Region,
  type Value,
} from '../language/ir.ts';
import { branch, i32, op, vector, type Code, type Local } from './code.ts';
import { Field } from './control-block.ts';
import { emitBody } from './control.ts';
import { Emitter, type Surroundings } from './emitter.ts';
import type { Module } from './encode.ts';
import { Frame, MARGIN, type FaultSite } from './frame.ts';
import { Group, Workspace } from './groups.ts';
import { moveInvariants } from './invariants.ts';
import { Strip, times, uniform, varying, type Lanes } from './lanes.ts';
import { BARRIER_IMPORTS } from './named-barriers.ts';
import { Balance } from './occupancy.ts';
import type { Plan } from './plan.ts';
import { Reduction } from './reduce.ts';
import type { Machine } from './resumable.ts';

export interface Generated {
  readonly module: Module;
  readonly faults: FaultSite[];
  readonly recordsBytes: number;
  /** For a kernel that suspends: its strips' records. */
  readonly records: (Omit<Machine, 'code'> & { count: number }) | undefined;
}

export function generate(program: Program, plan: Plan): Generated {
  const frame = new Frame();
  const { code } = frame;
  const strips = plan.strips.map(({ width }) => new Strip(code, width));
  const workspace = new Workspace(frame, program, strips[0].width);
  const group = program.local && new Group(frame, program, strips[0], workspace);
  const counters = times(3, () => frame.outer('i32'));
  const reduction =
    program.reduction && new Reduction(frame, combinerOf(program.reduction), resultType(program), strips);
  const balance = plan.costs && new Balance(frame, plan.costs);
  const around: Surroundings = {
    frame,
    balance,
    reduction,
    used: usedValues(program.main),
    usedAsTheyAre: unpromotedOperands(program),
    outlasting: arraysUsedAfterTheirLoop(program),
    id: (value, strip) =>
      value.name === 'localId'
        ? uniform(value.type, group!.first, Number(strip.width > 1))
        : idOf(frame, counters, value, strip),
    baseOf: (array) => workspace.baseOf(array),
    synchronise: (emitter, call, mask) => group!.synchronise(emitter, call, mask),
  };
  const emitters = strips.map((strip, at) => new Emitter(strip, plan.strips[at], around));
  const [x, y, z] = counters;
  const count = (axis: number): Code => frame.field('i32', Field.counts + 4 * axis);
  const along = (counter: Local, axis: number, step: () => void): void => {
    code.set(counter, i32(0));
    code.loop((next) => {
      step();
      code.emit(branch(next, op('i32.lt_u', counter, count(axis))));
    });
  };
  const run = (): void => {
    reduction?.startRun();
    if (group) {
      group.emit(emitters[0], program.main, plan.phases);
      code.increase(x, i32(1));
    } else {
      runUpTo(
        program,
        emitters,
        x,
        nearer(frame, op('i32.add', x, frame.field('i32', Field.grain)), count(0)),
      );
    }
    reduction?.endRun();
  };
  code.block((faultExit) => {
    frame.faultExit = faultExit;
    code.set(workspace.record, workspace.firstRecord());
    along(z, 2, () => {
      along(y, 1, () => {
        along(x, 0, run);
        code.increase(y, i32(1));
      });
      code.increase(z, i32(1));
    });
    balance?.report();
    code.emit(op('return', i32(0)));
  });
  [...counters, group?.first ?? i32(0)].forEach((counter, at) =>
    frame.store('i32', Field.faultAt + 4 * at, counter),
  );
  code.emit(frame.fault);

  const records = group?.machine && {
    recordBytes: group.machine.recordBytes,
    calls: group.machine.calls,
    count: group.strips,
  };
  return {
    module: {
      body: moveInvariants([...frame.prologue.body, ...code.body], (local) => frame.pin(local)),
      imports: group?.usesNamedBarriers ? BARRIER_IMPORTS : [],
    },
    faults: frame.faults,
    recordsBytes:
      2 * MARGIN + (group?.recordBytes ? group.recordBytes * group.strips : workspace.privateBytes),
    records,
  };
}

function unpromotedOperands({ main }: Program): Set<Value> {
  const operands = new Set(jumpsIn(main).flatMap(({ args }) => args));
  walk(main, (statement) => {
    if (statement.kind !== 'value' || (statement.op === 'convert' && statement.type === 'f64')) return;
    for (const arg of statement.args) operands.add(arg);
  });
  return operands;
}

function arraysUsedAfterTheirLoop({ main }: Program): Set<KernelArray> {
  const found = new Set<KernelArray>();
  const fromEndedLoops = new Set<KernelArray>();
  const visit = ({ body }: Region, made: KernelArray[]): void => {
    for (const statement of body) {
      if (statement.kind === 'value') {
        if (statement.op === 'clear') made.push(statement.array!);
        else if (fromEndedLoops.has(statement.array!)) found.add(statement.array!);
        continue;
      }
      const { length } = made;
      for (const region of regionsOf(statement)) visit(region, made);
      if (statement.kind === 'loop') for (const array of made.splice(length)) fromEndedLoops.add(array);
    }
  };
  visit(main.body, []);
  return found;
}

function nearer({ code }: Frame, a: Code, b: Code): Code {
  const first = code.keep('i32', a);
  return code.variable('i32', op('select', first, b, op('i32.lt_u', first, b)));
}

function idOf(frame: Frame, counters: Local[], { name, type }: Value, strip: Strip): Lanes {
  const axis = 'XYZ'.indexOf(name.at(-1)!);
  const origin = Field.origin + 8 * axis;
  const stride = Number(name === 'globalX' && strip.width > 1);
  if (type !== 'f64') return uniform(type, op('i32.add', frame.wholeField(origin), counters[axis]), stride);
  const first = op('f64.add', frame.field('f64', origin), op('f64.convert_i32_s', counters[axis]));
  if (stride === 0) return uniform(type, first);
  const steps = times(strip.width / 2, (part) => vector(Float64Array.of(2 * part, 2 * part + 1)));
  return varying(
    type,
    steps.map((step) => op('f64x2.add', op('f64x2.splat', first), step)),
  );
}

/** Runs the work-items of a row from `x` to `end`. A strip that is short or breaks an assumption goes to the next emitter. */
function runUpTo(program: Program, [emitter, ...narrower]: Emitter[], x: Local, end: Code): void {
  const { frame, strip, balance } = emitter;
  const { code } = frame;
  // A strip that is longer than any run sends it all to the next emitter.
  const width = balance ? op('select', i32(2 ** 30), i32(strip.width), balance.rests()) : i32(strip.width);
  code.loop((resume) => {
    code.block((stop) =>
      code.loop((next) => {
        code.emit(branch(stop, op('i32.gt_u', op('i32.add', x, width), end)));
        for (const holds of emitter.assumptions()) code.emit(branch(stop, op('i32.eqz', holds)));
        emitBody(emitter, program.main, undefined);
        code.increase(x, i32(strip.width));
        code.emit(branch(next));
      }),
    );
    if (narrower.length === 0) return;
    runUpTo(program, narrower, x, nearer(frame, op('i32.add', x, width), end));
    code.emit(branch(resume, op('i32.lt_u', x, end)));
  });
}
