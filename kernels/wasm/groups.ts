// Runs one work-group: its strips in turn, once for each phase, or round and round if they wait for each other.
import {
  contains,
  synchronises,
  volumeOf,
  type Block,
  type KernelArray,
  type Program,
  type Value,
} from '../language/ir.ts';
import { branch, f64, i32, op, plus, withNumber, type Code, type Instruction, type Local } from './code.ts';
import { Field } from './control-block.ts';
import { emitBody } from './control.ts';
import { bytesOf, type Emitter } from './emitter.ts';
import { MARGIN, type Frame } from './frame.ts';
import { times, vectorConstant, type Mask, type Strip } from './lanes.ts';
import { clear } from './memory.ts';
import { BARRIER_IMPORTS } from './named-barriers.ts';
import { PhasedFlow } from './phased-flow.ts';
import type { Phases } from './phases.ts';
import { Records } from './records.ts';
import { makeResumable, Suspension, type Machine } from './resumable.ts';

/** A record starts with its strip's state. */
const STATE_BYTES = 16;

/** Where local and private arrays lie. Each strip that meets a barrier has a record of its own. */
export class Workspace {
  readonly record: Local;
  readonly localBytes: number;
  readonly privateBytes: number;
  private readonly offsets = new Map<KernelArray, number>();
  private readonly frame: Frame;

  constructor(frame: Frame, { arrays }: Program, width: number) {
    this.frame = frame;
    this.record = frame.outer(frame.pointer);
    const place = (space: string, start: number, copies: number): number =>
      arrays
        .filter((array) => array.space === space)
        .reduce((offset, array) => {
          this.offsets.set(array, offset);
          return offset + bytesOf(array, copies);
        }, start);
    this.localBytes = place('local', 0, 1);
    this.privateBytes = place('private', STATE_BYTES, width);
  }

  start(): number {
    return this.frame.addressOf(Field.localMemory) + MARGIN;
  }

  firstRecord(): Code {
    return plus(this.frame.field(this.frame.pointer, Field.records), i32(MARGIN));
  }

  baseOf(array: KernelArray): Code {
    const offset = this.offsets.get(array)!;
    return array.space === 'local' ? i32(this.start() + offset) : plus(this.record, i32(offset));
  }
}

export class Group {
  /** The local id of the running strip's first lane. */
  readonly first: Local;
  readonly usesNamedBarriers: boolean;
  readonly strips: number;
  machine: Machine | undefined;
  /** The size of each strip's record, if they need one each. */
  recordBytes = 0;
  private readonly frame: Frame;
  private readonly strip: Strip;
  private readonly workspace: Workspace;
  private readonly size: number;
  private readonly suspends: boolean;
  /** Whether any strip has got anywhere in this round. */
  private readonly progress: Local;
  /** The lanes that stand for work-items, if the last strip is short. */
  private readonly existing: Local[] | undefined;

  constructor(frame: Frame, { main, local }: Program, strip: Strip, workspace: Workspace) {
    this.frame = frame;
    this.strip = strip;
    this.workspace = workspace;
    this.size = volumeOf(local!);
    this.strips = Math.ceil(this.size / strip.width);
    this.suspends = contains(main, synchronises);
    this.usesNamedBarriers = contains(main, ({ op: name }) => name === 'signal' || name === 'wait');
    this.first = frame.outer('i32');
    this.progress = frame.outer('i32');
    this.existing = this.size % strip.width ? times(strip.width / 4, () => frame.outer('v128')) : undefined;
  }

  emit(emitter: Emitter, main: Block, phases: Phases | undefined): void {
    const { frame, workspace, strip, progress } = this;
    const { code } = frame;
    clear(code, i32(workspace.start()), workspace.localBytes);
    const body = (): void => emitBody(emitter, main, this.existing);
    if (!this.suspends) return this.eachStrip(i32(0), body);
    if (phases) return this.inPhases(emitter, main, phases);
    const ended = frame.outer('i32');
    const run = code.capture(() => {
      code.set(progress, i32(1));
      body();
      code.increase(ended, i32(1));
      code.loop((stay) => {
        code.emit(new Suspension(undefined));
        code.emit(branch(stay));
      });
    });
    const machine = (this.machine = makeResumable(run, workspace.record, workspace.privateBytes));
    const recordBytes = i32((this.recordBytes = machine.recordBytes));
    this.eachStrip(recordBytes, () => code.emit(withNumber('i32.store', 0, workspace.record, i32(0))));
    if (this.usesNamedBarriers) code.emit(op('drop', this.call('reset')));
    code.set(ended, i32(0));
    code.block((done) =>
      code.loop((round) => {
        code.set(progress, i32(0));
        this.eachStrip(recordBytes, () => code.emit(machine.code));
        code.emit(branch(done, op('i32.eq', ended, i32(this.strips))));
        // With only the group's own barrier, every round is one barrier, which a strip that has ended will miss.
        frame.failIf(this.usesNamedBarriers ? op('i32.eqz', progress) : ended, 'deadlock', strip, undefined);
        code.emit(branch(round));
      }),
    );
  }

  private inPhases(emitter: Emitter, main: Block, phases: Phases): void {
    const { code } = this.frame;
    const { record, privateBytes } = this.workspace;
    const recordBytes = i32(0);
    const bodies: Instruction[] = [];
    const flow = new PhasedFlow(emitter, phases, (body) =>
      this.eachStrip(recordBytes, () =>
        code.block((phase) => {
          bodies.push(phase);
          body(this.existing);
        }),
      ),
    );
    flow.emitGroup(main);
    const records = new Records(
      bodies.map((phase) => [phase]),
      record,
      privateBytes,
      flow.carried,
    );
    for (const phase of bodies) records.rewrite(phase);
    this.recordBytes = recordBytes.number = records.bytes;
  }

  private eachStrip(recordBytes: Code, body: () => void): void {
    const { first, strip, workspace } = this;
    const { code } = strip;
    code.set(first, i32(0));
    code.set(workspace.record, workspace.firstRecord());
    code.loop((next) => {
      this.existing?.forEach((part, at) => {
        const ids = op('i32x4.add', op('i32x4.splat', first), strip.steps(at, 1));
        code.set(part, op('i32x4.lt_s', ids, vectorConstant('i32', this.size)));
      });
      body();
      code.increase(workspace.record, recordBytes);
      code.increase(first, i32(strip.width));
      code.emit(branch(next, op('i32.lt_u', first, i32(this.size))));
    });
  }

  private call(name: (typeof BARRIER_IMPORTS)[number]['name'], ...args: Code[]): Code {
    const subGroup = op('f64.convert_i32_s', op('i32.div_u', this.first, i32(this.strip.width)));
    const index = BARRIER_IMPORTS.findIndex((entry) => entry.name === name);
    return withNumber('call', index, ...(name === 'reset' ? [] : [subGroup, ...args]));
  }

  synchronise(emitter: Emitter, call: Value, mask: Mask): void {
    const { frame, strip, existing } = this;
    const { code } = frame;
    if (mask !== existing) {
      frame.failIf(op('i32.ne', strip.bits(mask), strip.bits(existing)), 'divergent', strip, mask, call);
    }
    if (!this.usesNamedBarriers) return code.emit(new Suspension(call));
    const args = call.args.map((arg) => {
      const lanes = emitter.lanesOf(arg);
      const shared = code.keep('f64', strip.lane(lanes, 0));
      if (lanes.stride === 0) return shared;
      const others = lanes.parts.map((part) => op('f64x2.ne', part, op('f64x2.splat', shared)));
      frame.failIf(strip.any(strip.only(mask, others)), 'disagreeing', strip, mask, call);
      return shared;
    });
    if (call.op === 'barrier') code.emit(op('drop', this.call('arrive')));
    else frame.failIf(this.call(call.op as 'signal' | 'wait', ...args), 'badBarrier', strip, mask, call);
    if (call.op === 'signal') return;
    code.block((past) =>
      code.loop((again) => {
        code.emit(branch(past, this.call('isPast', args[0] ?? f64(0))));
        code.emit(new Suspension(call));
        code.emit(branch(again));
      }),
    );
    code.set(this.progress, i32(1));
  }
}
