// The machine code of one program, made for the lengths of row that its launches turn out to have.
import { compiling } from '../compiling.ts';
import type { Program } from '../language/ir.ts';
import { Instance } from './instance.ts';
import { plan, widthForRow, type Plan } from './plan.ts';

export class Forms {
  readonly widest: Plan;
  private readonly program: Program;
  /** By the width of their strips. */
  private readonly forms: { whole: Plan; instance?: Instance }[] = [];

  constructor(program: Program) {
    this.program = program;
    this.widest = plan(program);
    this.forms[this.widest.strips[0].width] = { whole: this.widest };
  }

  forRows(length: number): Instance {
    const { program } = this;
    const most = this.widest.strips[0].width;
    const width = program.local ? most : Math.min(most, widthForRow(length));
    const form = (this.forms[width] ??= { whole: plan(program, width) });
    const { whole, instance } = form;
    const first = whole.strips[0];
    // Scalar code takes a third of the time to compile, and is left out until a launch needs it.
    const fits = length % first.width === 0 && first.assumed.size === 0 && !whole.costs;
    if (instance && (fits || instance.plan.strips.length === whole.strips.length)) return instance;
    return (form.instance = compiling(
      () => new Instance(program, fits ? { ...whole, strips: [first] } : whole),
    ));
  }
}
