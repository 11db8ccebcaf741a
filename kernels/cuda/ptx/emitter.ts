// Emits a program's statements for one thread.
//
// A thread branches as the source does. Where sub-groups must run in step, it also keeps a mask of the lanes that are
// with it: a jump then stops at the end of each construct on its way, where the lanes vote on which of them stay.
import {
  contains,
  crossesLanes,
  isPure,
  mayLeave,
  synchronises,
  usedValues,
  type Block,
  type Construct,
  type If,
  type Jump,
  type KernelArray,
  type Label,
  type Loop,
  type Region,
  type Statement,
  type Type,
  type Value,
} from '../../language/ir.ts';
import type { Plan } from '../plan.ts';
import { unrollingOf, type Unrolling } from '../unrolling.ts';
import { Addresses } from './addresses.ts';
import { operation } from './arithmetic.ts';
import { bankOf, type Code, type Register } from './code.ts';
import type { Frame } from './frame.ts';
import { Checks } from './indices.ts';
import { access, clear } from './memory.ts';
import { acrossLanes, ballot, shuffle } from './sub-groups.ts';

export interface Surroundings {
  readonly frame: Frame;
  readonly plan: Plan;
  /** Whether indices are known to be right, as in the back end's own code. */
  readonly trusted?: boolean;
  input(input: number, type: Type): Register;
  baseOf(array: KernelArray): Register;
  result(term: Register): void;
  synchronise?(call: Value, args: Register[], mask: Register | undefined): void;
}

export class Emitter {
  readonly code: Code;
  readonly around: Surroundings;
  readonly checks: Checks;
  readonly addresses = new Addresses();
  private readonly registers = new Map<Value, Register>();
  /** Where a jump to each label goes, or the label's number if lanes vote on the way. */
  private readonly targets = new Map<Label, string | number>();
  /** The number of the label that the thread is on its way to. */
  private readonly heading: Register;
  /** The nearest place where lanes vote. */
  private stop = '';

  constructor(around: Surroundings) {
    this.around = around;
    this.code = around.frame.code;
    this.checks = new Checks(around.frame);
    this.heading = this.code.register('b32');
  }

  /** `mask` has the lanes of the sub-group, if it runs in step. */
  emit(main: Block, mask?: Register): void {
    for (const id of usedValues(main)) if (id.op === 'id') this.registers.set(id, this.around.frame.id(id));
    this.construct(main, mask);
  }

  get(value: Value): Register {
    const { op, number, type } = value;
    if (op === 'const') return this.addresses.learn(value, [], this.code.constant(number, type));
    if (op === 'input') return this.around.input(number, type);
    return this.registers.get(value)!;
  }

  private value(value: Value, mask: Register | undefined): Register | void {
    const { code, around } = this;
    const { op, args } = value;
    if (op === 'convert' && value.type === 'f32' && args[0].op === 'input')
      return around.input(args[0].number, 'f32');
    if (value.array && op !== 'clear') return access(this, value);
    const operands = args.map((arg) => this.get(arg));
    if (isPure(value as Statement))
      return this.addresses.learn(value, operands, operation(code, value, operands));
    this.checks.settle();
    if (value.array) return clear(this, value.array);
    if (synchronises(value)) return around.synchronise!(value, operands, mask);
    if (op === 'result') return around.result(operands[0]);
    if (op === 'noResult') return around.frame.failIf(undefined, around.frame.siteOf(op, value));
    return (op === 'shuffle' ? shuffle : acrossLanes)(around.frame, value, operands, mask!);
  }

  private statements(body: Statement[], entry: Register | undefined): void {
    let mask = entry;
    for (const statement of body) {
      if (statement.kind !== 'value') {
        this.checks.settle();
        mask = this.construct(statement, mask);
        continue;
      }
      const result = this.value(statement, mask);
      if (result) this.registers.set(statement, result);
    }
  }

  private region({ body, exit }: Region, mask: Register | undefined): void {
    this.addresses.within(() => this.statements(body, mask));
    this.checks.settle();
    if (!exit) return this.code.emit('exit');
    this.move(exit);
    const target = this.targets.get(exit.label)!;
    if (typeof target === 'string') return this.code.jump(target);
    this.code.emit('mov.b32', this.heading, target);
    this.code.jump(this.stop);
  }

  private move({ label, args }: Jump): void {
    this.assign(
      label,
      args.map((arg) => this.get(arg)),
    );
  }

  private assign(label: Label, values: Register[]): void {
    const { code } = this;
    const moves = label.values.map(({ type }) => `mov.${bankOf(type)}`);
    // Round a loop, one variable's new value may be another's old one.
    const copies = values.map((value, at) => code.op(moves[at], value));
    copies.forEach((copy, at) => code.emit(moves[at], this.get(label.values[at]), copy));
  }

  private declare(label: Label): void {
    for (const phi of label.values) this.registers.set(phi, this.code.register(bankOf(phi.type)));
  }

  /** Emits code whose jumps to `label` come to the place after it. With `voting`, those to outer labels do too. */
  private leadingTo(label: Label, voting: boolean, body: () => void): void {
    const [outer, end] = [this.stop, this.code.label()];
    this.targets.set(label, voting ? this.targets.size : end);
    if (voting) this.stop = end;
    body();
    this.code.place(end);
    this.stop = outer;
  }

  private isHeadingTo(label: Label): Register {
    return this.code.op('setp.eq.u32', this.heading, this.targets.get(label)!);
  }

  /** Gives the mask after the construct. */
  private construct(construct: Construct, mask: Register | undefined): Register | undefined {
    const { code } = this;
    const inner =
      mask && contains(construct, (value) => synchronises(value) || crossesLanes(value)) ? mask : undefined;
    this.declare(construct.end);
    this.leadingTo(construct.end, !!mask, () => {
      if (construct.kind === 'block') this.region(construct.body, inner);
      else if (construct.kind === 'if') this.branch(construct, inner);
      else this.loop(construct, inner);
    });
    if (!mask || !mayLeave(construct)) return mask;
    const stays = this.isHeadingTo(construct.end);
    const staying = ballot(code, stays, mask);
    code.jump(this.stop, `!${stays}`);
    return staying;
  }

  private branch({ test, whenTrue, whenFalse }: If, mask: Register | undefined): void {
    const { code } = this;
    const condition = this.get(test);
    const taking = mask && ballot(code, condition, mask);
    code.if(condition, () => this.region(whenTrue, taking));
    this.region(whenFalse, mask && code.op('xor.b32', mask, taking!));
  }

  private loop(loop: Loop, entry: Register | undefined): void {
    const { code, around } = this;
    const { head, initial, body } = loop;
    const lookout = around.plan.mayWait(loop) ? around.frame.lookout() : undefined;
    const mask = entry && code.op('mov.b32', entry);
    this.declare(head);
    this.move({ label: head, args: initial });
    const unrolling = mask || lookout ? undefined : unrollingOf(loop);
    if (unrolling) this.unrolled(loop, unrolling);
    const start = code.place();
    lookout?.();
    this.leadingTo(head, !!mask, () => this.region(body, mask));
    if (!mask) return code.jump(start);
    const repeats = this.isHeadingTo(head);
    code.emit('mov.b32', mask, ballot(code, repeats, mask));
    code.jump(start, repeats);
  }

  /** Runs a loop's passes in batches, for as long as there is a whole one left. */
  private unrolled(
    { head, body }: Loop,
    { copies, guard, counter, bound, reach, down, signed }: Unrolling,
  ): void {
    const { code, registers } = this;
    const variables = head.values.map((phi) => this.get(phi));
    const bind = (values: Register[]): void =>
      head.values.forEach((phi, at) => registers.set(phi, values[at]));
    const widened = (value: Value): Register => code.op(`cvt.s64.${signed ? 's32' : 'u32'}`, this.get(value));
    const limit = code.op('sub.s64', widened(bound), reach);
    const pass = body.body.filter((statement) => statement !== guard);
    const batch = (): void => {
      for (let copy = 0; copy < copies; copy++) {
        this.statements(pass, undefined);
        bind(body.exit!.args.map((arg) => this.get(arg)));
      }
      this.checks.settle();
      const last = head.values.map((phi) => this.get(phi));
      bind(variables);
      this.assign(head, last);
    };
    code.while(
      () => code.op(`setp.${down ? 'gt' : 'lt'}.s64`, widened(counter), limit),
      () => this.addresses.within(batch),
    );
  }
}
