// Emits a work-group's phases, and the control flow around them that the group shares.
import {
  isFloating,
  isPure,
  synchronises,
  type Block,
  type Label,
  type Region,
  type Statement,
  type Value,
} from '../language/ir.ts';
import { branch, Local, type Code, type Instruction } from './code.ts';
import { ControlFlow } from './control.ts';
import type { Emitter } from './emitter.ts';
import type { Mask } from './lanes.ts';
import type { Phases } from './phases.ts';

/** Emits a loop over the group's strips. */
export type EachStrip = (body: (mask: Mask) => void) => void;

export class PhasedFlow extends ControlFlow {
  /** What each strip must keep for itself, even if one phase alone uses it. */
  readonly carried = new Set<Local>();
  private readonly phases: Phases;
  private readonly eachStrip: EachStrip;
  private withinPhase = false;

  constructor(emitter: Emitter, phases: Phases, eachStrip: EachStrip) {
    super(emitter);
    this.phases = phases;
    this.eachStrip = eachStrip;
  }

  emitGroup(main: Block): void {
    this.code.block((end) => this.construct(main, undefined, end));
  }

  private isCommon(value: Value): boolean {
    return this.phases.acrossGroup.strideOf(value) === 0;
  }

  protected override variable(phi: Value, first: Code): Local {
    if (this.withinPhase || this.isCommon(phi)) return super.variable(phi, first);
    const local = new Local(this.typeOf(phi));
    this.carried.add(local);
    return local;
  }

  protected override region(region: Region, mask: Mask, pending: Instruction): void {
    if (this.withinPhase) return super.region(region, mask, pending);
    let waiting: Statement[] = [];
    const isReady = (value: Value): boolean => isFloating(value) || this.emitter.has(value);
    const flush = (next?: { label: Label; args: Value[] }): void => {
      this.phase(waiting, next);
      waiting = [];
    };
    for (const statement of region.body) {
      if (statement.kind !== 'value' && this.phases.shared.has(statement)) {
        flush();
        this.construct(statement, undefined, pending);
      } else if (statement.kind === 'value' && synchronises(statement)) flush();
      else if (isPure(statement) && this.isCommon(statement) && statement.args.every(isReady))
        this.emitter.emit(statement, undefined);
      else waiting.push(statement);
    }
    flush(region.exit);
    if (!region.exit) return this.code.emit(branch(pending));
    super.move(region.exit, undefined, (phi) => this.isCommon(phi));
    this.code.emit(branch(this.targetOf(region.exit.label)));
  }

  /** Only the entry to a loop comes here from outside a phase. */
  protected override move(...[jump, mask, only]: Parameters<ControlFlow['move']>): void {
    if (this.withinPhase) return super.move(jump, mask, only);
    this.phase([], jump);
    super.move(jump, undefined, (phi) => this.isCommon(phi));
  }

  /** Each strip runs the statements, and hands its own values to the label that comes next. */
  private phase(statements: Statement[], next?: { label: Label; args: Value[] }): void {
    const isOwn = (phi: Value): boolean => !this.isCommon(phi);
    if (statements.length === 0 && !next?.label.values.some(isOwn)) return;
    this.withinPhase = true;
    this.eachStrip((mask) =>
      this.code.block((end) => {
        this.statements(statements, mask, end);
        if (next) super.move(next, mask, isOwn);
      }),
    );
    this.withinPhase = false;
    // What is the same for all stays as the last strip left it.
    for (const value of statements.flatMap((each) => (each.kind === 'value' ? [each] : each.end.values))) {
      if (!this.isCommon(value) || !this.emitter.has(value)) continue;
      const [part] = this.emitter.lanesOf(value).parts;
      if (part instanceof Local) part.outer = true;
    }
  }
}
