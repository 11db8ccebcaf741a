// Runs one work-group: clears its local memory, and makes its barriers fail where they could never complete.
import { elementNamed } from '../../elements.ts';
import { SUB_GROUP_SIZE } from '../../kernel.ts';
import { compile, type Compiled } from '../../language/compile.ts';
import {
  constant,
  contains,
  FIRST_ARGUMENT_INPUT,
  mayLeave,
  resultType,
  type KernelArray,
  type Value,
} from '../../language/ir.ts';
import { readSource } from '../../language/source.ts';
import { FaultRecord, Parameter } from '../layout.ts';
import { barrierSteps, Outcome, type Step } from '../named-barriers.ts';
import { plan, type Plan } from '../plan.ts';
import { convert } from './arithmetic.ts';
import type { Register } from './code.ts';
import { Emitter } from './emitter.ts';
import { paddedBytes, type Frame } from './frame.ts';
import { zero } from './memory.ts';
import { existingLanes, fromLane, lowestLane } from './sub-groups.ts';

const STATE = elementNamed('Int32Array')!;

export class Group {
  private readonly frame: Frame;
  private readonly plan: Plan;
  private readonly arrays: KernelArray[];
  /** The state of named barriers, and the code that works on it. */
  private readonly named: (ReturnType<typeof barrierSteps> & { state: KernelArray }) | undefined;
  private readonly compiledSteps = new Map<Step, Compiled>();
  /** Every deadlock has one site, so that all who wait in it report it. */
  private deadlock = 0;

  constructor(frame: Frame, own: Plan) {
    this.frame = frame;
    this.plan = own;
    this.arrays = frame.program.arrays.filter(({ space, read }) => space === 'local' && read);
    if (own.barriers !== 'named') return;
    const { length, steps } = barrierSteps(Math.ceil(frame.groupSize / SUB_GROUP_SIZE));
    const state = {
      name: '',
      element: STATE,
      space: 'local',
      length: constant(length),
      slot: -1,
      read: true,
      written: true,
    } as const;
    this.named = { length, steps, state };
    this.arrays.push(state);
  }

  /** `repeats` says that the block has run another group before this one. */
  emit(body: (mask: Register | undefined) => void, repeats: boolean): void {
    const { frame } = this;
    const { code, groupSize } = frame;
    const { barriers, inStep } = this.plan;
    if (repeats && this.arrays.length > 0) this.barrier();
    const cleared = this.arrays.filter((array) => !this.isFilledAtOnce(array));
    const first = code.op('shl.b32', frame.special('tid.x'), 4);
    for (const array of cleared)
      zero(code, 'shared', frame.baseOf(array), paddedBytes(array), first, 16 * groupSize);
    if (cleared.length > 0) this.barrier();
    body(inStep ? existingLanes(frame) : undefined);
    if (barriers === 'named') this.step('end', []);
    if (barriers === 'counted')
      code.emit(`@${code.op('setp.ne.u32', this.countEnded(true), groupSize)} exit`);
  }

  /** Whether the first thing that each work-item does with an array is to store the element of its id, and those are all. */
  private isFilledAtOnce(array: KernelArray): boolean {
    const { program, groupSize } = this.frame;
    const first = program.main.body.body.find(
      (statement) =>
        contains(statement, (value) => value.array === array) ||
        (statement.kind !== 'value' && mayLeave(statement)),
    );
    return (
      first?.kind === 'value' &&
      first.op === 'store' &&
      first.args[0].name === 'localId' &&
      array.length.number === groupSize
    );
  }

  private barrier(): void {
    this.frame.code.emit(this.plan.inStep ? 'barrier.sync' : 'barrier.sync.aligned', 0);
  }

  /** A barrier that those who have ended take part in too. Gives how many they are. */
  private countEnded(ended: boolean): Register {
    const { code } = this.frame;
    return code.op('barrier.red.popc.u32', 0, code.constant(Number(ended), 'bool'));
  }

  synchronise(call: Value, args: Register[], mask: Register | undefined): void {
    const { frame } = this;
    const { code } = frame;
    if (this.plan.barriers === 'plain') return this.barrier();
    const lanes = existingLanes(frame);
    frame.failIf(code.op('setp.ne.u32', mask!, lanes), frame.siteOf('divergent', call));
    if (!this.named) return this.deadlockIf(code.op('setp.ne.u32', this.countEnded(false), 0), call);
    const others = args
      .filter((_, at) => call.args[at].op !== 'const')
      .map((arg) => code.op('setp.ne.f64', arg, fromLane(code, arg, 'f64', lowestLane(code, lanes), lanes)));
    if (others.length > 0) {
      const any = code.op(
        'vote.sync.any.pred',
        others.reduce((a, b) => code.op('or.pred', a, b)),
        lanes,
      );
      frame.failIf(any, frame.siteOf('disagreeing', call));
    }
    const outcome = this.step(call.op as Step, args);
    this.deadlockIf(code.op('setp.eq.u32', outcome, Outcome.deadlock), call);
    frame.failIf(code.op('setp.ne.u32', outcome, Outcome.done), frame.siteOf('badBarrier', call), () => [
      convert(code, outcome, 'i32', 'f64'),
      ...args.filter((_, at) => at !== 1),
    ]);
  }

  private deadlockIf(condition: Register, call: Value): void {
    const { frame } = this;
    const { code } = frame;
    const site = frame.siteOf('deadlock', call);
    frame.failIf(condition, (this.deadlock ||= site), () => {
      const entry = code.op('mad.wide.u32', this.subGroup(), 8, frame.parameter(Parameter.scratch, 'b64'));
      frame.note(`[${entry}+${FaultRecord.waits}]`, frame.rank(0), code.constant(site, 'u32'));
      return [];
    });
  }

  private subGroup(): Register {
    return this.frame.code.op('shr.u32', this.frame.special('tid.x'), Math.log2(SUB_GROUP_SIZE));
  }

  /** Has the sub-group's first lane run a step of the named barriers, and gives all lanes its outcome. */
  private step(name: Step, args: Register[]): Register {
    const { frame } = this;
    const { code } = frame;
    const compiled = this.compiled(name, args.length);
    const lanes = existingLanes(frame);
    const leader = lowestLane(code, lanes);
    const outcome = code.op('mov.b32', 0);
    const emitter = new Emitter({
      frame,
      // A step is compiled as a group of one, and runs beside those of other sub-groups.
      plan: { ...plan(compiled), ordered: true, exclusive: new Set() },
      trusted: true,
      input: (input, type) =>
        input === FIRST_ARGUMENT_INPUT + 1
          ? convert(code, this.subGroup(), 'u32', type)
          : convert(code, args[input - FIRST_ARGUMENT_INPUT - 2], 'f64', type),
      baseOf: () => frame.baseOf(this.named!.state),
      result: (term) =>
        code.emit('mov.b32', outcome, convert(code, term, resultType(compiled.program), 'i32')),
    });
    // These order the other lanes' accesses with the first one's atomics.
    code.emit('bar.warp.sync', lanes);
    code.if(code.op('setp.eq.u32', frame.special('laneid'), leader), () =>
      emitter.emit(compiled.program.main),
    );
    code.emit('bar.warp.sync', lanes);
    return fromLane(code, outcome, 'i32', leader, lanes);
  }

  private compiled(name: Step, count: number): Compiled {
    let compiled = this.compiledSteps.get(name);
    if (compiled) return compiled;
    const { length, steps } = this.named!;
    // The sub-group's id is a small whole number, and the call's arguments may be anything.
    const numbers = [1, ...Array<number>(count).fill(NaN)];
    const parameters = [
      { kind: 'local', element: STATE, length } as const,
      ...numbers.map(() => ({ kind: 'number' }) as const),
    ];
    compiled = compile(
      readSource(steps[name].fn, steps[name].uses),
      {
        precision: 'f64',
        parameters,
        dimensions: 1,
        local: [1, 1, 1],
        shortRows: false,
        aliased: false,
        reduction: 'max',
      },
      [1, 1, 1, length, ...numbers],
      { mayPin: false, unsettled: new Set([FIRST_ARGUMENT_INPUT + 1]) },
    );
    this.compiledSteps.set(name, compiled);
    return compiled;
  }
}
