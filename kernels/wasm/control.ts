// Emits control flow: real branches where all lanes agree, and masks where they do not.
//
// Code runs only while at least one lane is active, which a uniform load relies on. When the last one goes, control
// moves to `pending`: the nearest place where other lanes wait.
import {
  isEmpty,
  isPure,
  type Block,
  type Construct,
  type If,
  type Jump,
  type Label,
  type Loop,
  type Region,
  type Statement,
  type Value,
} from '../language/ir.ts';
import { isGuard } from '../language/output.ts';
import {
  branch,
  op,
  ZEROS,
  type Assembler,
  type Code,
  type Instruction,
  type Local,
  type WasmType,
} from './code.ts';
import type { Emitter } from './emitter.ts';
import { scalarConstant, scalarType, times, type Mask, type Strip } from './lanes.ts';
import { isVarying, type Shapes } from './shapes.ts';

/** A pure region of up to this many operations is quicker to run than to test for. */
const NOT_WORTH_SKIPPING = 8;

interface Destination {
  readonly target: Instruction;
  readonly variables: Local[][];
  /** The lanes that have arrived, if they may be fewer than those that entered. */
  readonly arrived: Local[] | undefined;
  /** How many loops are around the construct. */
  readonly loopDepth: number;
  /** Whether the variables start as zero and each lane's value is ORed in, which is less work than a blend. */
  readonly accumulates: boolean;
  reached: boolean;
}

export function emitBody(emitter: Emitter, main: Block, mask: Mask): void {
  emitter.strip.code.block((end) => new ControlFlow(emitter).construct(main, mask, end));
}

export class ControlFlow {
  protected readonly emitter: Emitter;
  private readonly strip: Strip;
  protected readonly code: Assembler;
  private readonly shapes: Shapes;
  private readonly destinations = new Map<Label, Destination>();
  private loopDepth = 0;

  constructor(emitter: Emitter) {
    this.emitter = emitter;
    this.strip = emitter.strip;
    this.code = emitter.strip.code;
    this.shapes = emitter.shapes;
  }

  /** Gives the mask after the construct. */
  construct(construct: Construct, mask: Mask, pending: Instruction): Mask {
    const { code, strip } = this;
    const { end } = construct;
    const divergent = this.shapes.divergent.has(end);
    if (construct.kind === 'if' && divergent && isGuard(construct))
      return this.guard(construct, mask, pending);
    code.block((target) => {
      this.prepare(end, target, construct.kind === 'loop');
      const inner = divergent ? target : pending;
      if (construct.kind === 'block') this.region(construct.body, mask, inner);
      else if (construct.kind === 'loop') this.loop(construct, mask, inner);
      else if (this.shapes.strideOf(construct.test) === 0) this.branch(construct, mask, inner);
      else this.bothBranches(construct, mask);
    });
    const { arrived } = this.destinations.get(end)!;
    if (arrived && divergent) code.emit(branch(pending, strip.none(arrived)));
    return arrived ?? mask;
  }

  private prepare(label: Label, target: Instruction, accumulates: boolean): Destination {
    const { code, strip, shapes } = this;
    const variables = label.values.map((phi) => {
      const { type } = phi;
      const [stride, wide] = [shapes.strideOf(phi), type === 'f64'];
      const parts = isVarying(stride)
        ? times(strip.width / (wide ? 2 : 4), () => this.variable(phi, ZEROS))
        : [this.variable(phi, scalarConstant(type, 0))];
      this.emitter.define(phi, { type, stride, parts, wide });
      return parts;
    });
    const arrived = shapes.thinned.has(label)
      ? times(strip.width / 4, () => code.variable('v128', ZEROS))
      : undefined;
    const destination = {
      target,
      variables,
      arrived,
      loopDepth: this.loopDepth,
      accumulates,
      reached: false,
    };
    this.destinations.set(label, destination);
    return destination;
  }

  protected typeOf(phi: Value): WasmType {
    return isVarying(this.shapes.strideOf(phi)) ? 'v128' : scalarType(phi.type);
  }

  protected variable(phi: Value, first: Code): Local {
    return this.code.variable(this.typeOf(phi), first);
  }

  protected targetOf(label: Label): Instruction {
    return this.destinations.get(label)!.target;
  }

  /** Gives the mask after them. */
  protected statements(body: Statement[], entry: Mask, pending: Instruction): Mask {
    let mask = entry;
    for (const statement of body) {
      if (statement.kind === 'value') this.emitter.emit(statement, mask);
      else mask = this.construct(statement, mask, pending);
    }
    return mask;
  }

  protected region(region: Region, entry: Mask, pending: Instruction): void {
    const { body, exit } = region;
    this.emitter.balance?.count(region, entry);
    const mask = this.statements(body, entry, pending);
    if (!exit) return this.code.emit(branch(pending));
    const divergent = this.shapes.divergent.has(exit.label);
    if (divergent) this.merge(exit, mask);
    else this.move(exit, mask);
    this.code.emit(branch(divergent ? pending : this.targetOf(exit.label)));
  }

  private partsFor(phi: Value, arg: Value): Code[] {
    const lanes = this.emitter.lanesOf(arg);
    return isVarying(this.shapes.strideOf(phi)) ? this.strip.vectors(lanes) : lanes.parts;
  }

  /** Hands values to a label that all lanes reach together. */
  protected move({ label, args }: Jump, mask: Mask, only = (_phi: Value): boolean => true): void {
    const { code } = this;
    const { variables, arrived } = this.destinations.get(label)!;
    const locals = [...variables.filter((_, at) => only(label.values[at])).flat(), ...(arrived ?? [])];
    const values = [
      ...args.flatMap((arg, at) => (only(label.values[at]) ? this.partsFor(label.values[at], arg) : [])),
      ...(arrived ? this.strip.maskVectors(mask) : []),
    ];
    // Round a loop, one variable's new value may be another's old one.
    const copies = values.map((value, at) => code.variable(locals[at].type, value));
    copies.forEach((copy, at) => code.set(locals[at], copy));
  }

  /** Hands the active lanes' values to a label where others may already wait. */
  private merge({ label, args }: Jump, mask: Mask): void {
    const { code, strip } = this;
    const destination = this.destinations.get(label)!;
    const { variables, arrived, accumulates } = destination;
    const first = !destination.reached && !accumulates && destination.loopDepth === this.loopDepth;
    destination.reached = true;
    const setAll = (locals: Local[], parts: Code[]): void =>
      parts.forEach((part, at) => code.set(locals[at], part));
    const addAll = (locals: Local[], parts: Code[]): void =>
      setAll(
        locals,
        parts.map((part, at) => op('v128.or', locals[at], part)),
      );
    variables.forEach((locals, at) => {
      const parts = this.partsFor(label.values[at], args[at]);
      if (accumulates) addAll(locals, strip.only(mask, parts));
      else setAll(locals, first ? parts : strip.blend(mask, parts, locals));
    });
    if (arrived) (first ? setAll : addAll)(arrived, strip.maskVectors(mask));
  }

  private loop({ head, initial, body }: Loop, mask: Mask, pending: Instruction): void {
    const { code } = this;
    const start = op('loop');
    const { arrived } = this.prepare(head, start, false);
    this.move({ label: head, args: initial }, mask);
    this.loopDepth++;
    start.body = code.capture(() => this.region(body, arrived ?? mask, pending));
    this.loopDepth--;
    code.emit(start);
  }

  private branch({ test, whenTrue, whenFalse }: If, mask: Mask, pending: Instruction): void {
    this.code.block((otherwise) => {
      this.code.emit(branch(otherwise, op('i32.eqz', this.emitter.lanesOf(test).parts[0])));
      this.region(whenTrue, mask, pending);
    });
    this.region(whenFalse, mask, pending);
  }

  /** The active lanes for which the test is true, and those for which it is false. */
  private split(test: Value, mask: Mask): [Code[], Code[]] {
    const { strip } = this;
    if (test.op === 'not') return this.split(test.args[0], mask).reverse() as [Code[], Code[]];
    const truth = strip.keepVectors(strip.vectors(this.emitter.lanesOf(test)));
    const others = truth.map((part, at) => (mask ? op('v128.andnot', mask[at], part) : op('v128.not', part)));
    return [strip.keepVectors(strip.only(mask, truth)), strip.keepVectors(others)];
  }

  private masked(region: Region, mask: Code[]): void {
    this.code.block((end) => {
      const cheap = region.body.length <= NOT_WORTH_SKIPPING && region.body.every(isPure);
      if (!cheap) this.code.emit(branch(end, this.strip.none(mask)));
      this.region(region, mask, end);
    });
  }

  private bothBranches({ test, whenTrue, whenFalse, end }: If, mask: Mask): void {
    const idle = isEmpty(whenFalse, end) && end.values.length === 0 && !this.shapes.thinned.has(end);
    const possible = idle ? this.emitter.mayHold(test) : undefined;
    if (possible) {
      this.code.emit(branch(this.targetOf(end), op('i32.eqz', possible)));
      return this.masked(
        whenTrue,
        this.emitter.afresh(test, () => this.split(test, mask)[0]),
      );
    }
    const [taking, others] = this.split(test, mask);
    const sides = [() => this.masked(whenTrue, taking), () => this.masked(whenFalse, others)];
    // The first side needs no blend, so that a side which is seldom run costs only its test.
    for (const side of isEmpty(whenFalse, end) ? sides.reverse() : sides) side();
  }

  private guard({ test, whenTrue }: If, mask: Mask, pending: Instruction): Mask {
    const [leaving, staying] = this.split(test, mask);
    this.masked(whenTrue, leaving);
    this.code.emit(branch(pending, this.strip.none(staying)));
    return staying;
  }
}
