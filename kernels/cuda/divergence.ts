// Where work-items may part ways because of values that depend on some source.
import {
  isPure,
  regionsOf,
  type Block,
  type Construct,
  type Jump,
  type Label,
  type Region,
  type Statement,
  type Value,
} from '../language/ir.ts';

export class Divergence {
  /** The statements that some work-items may run, or the loops that they may repeat, while others do not. */
  readonly apart = new Set<Statement>();
  private readonly dependent = new Set<Value>();
  /** The labels at which work-items may be waiting for those at the point of the walk. */
  private readonly open = new Set<Label>();
  private readonly isSource: (value: Value) => boolean;

  constructor(main: Block, isSource: (value: Value) => boolean) {
    this.isSource = isSource;
    for (let known = -1; known < this.dependent.size;) {
      known = this.dependent.size;
      this.construct(main, []);
    }
  }

  depends(value: Value): boolean {
    return this.dependent.has(value) || this.isSource(value);
  }

  private construct(construct: Construct, outer: Label[]): void {
    const { open } = this;
    const { end } = construct;
    const visit = (): void => regionsOf(construct).forEach((region) => this.region(region, [...outer, end]));
    if (construct.kind === 'if' && this.depends(construct.test)) open.add(end);
    if (construct.kind === 'loop') this.pass({ label: construct.head, args: construct.initial });
    const before = open.size;
    visit();
    if (construct.kind === 'loop') {
      // Those that leave in one pass are missing from the start of the next.
      if (open.size > before) visit();
      if (open.size > 0) this.apart.add(construct);
    }
    if (open.delete(end)) for (const phi of end.values) this.dependent.add(phi);
  }

  private region({ body, exit }: Region, ends: Label[]): void {
    const { open } = this;
    for (const statement of body) {
      if (statement.kind !== 'value') {
        this.construct(statement, ends);
        continue;
      }
      if (open.size > 0 && !isPure(statement)) this.apart.add(statement);
      if (statement.args.some((arg) => this.depends(arg))) this.dependent.add(statement);
    }
    if (!exit) return;
    const owner = ends.indexOf(exit.label);
    if (owner >= 0 && ends.slice(owner).some((end) => open.has(end))) open.add(exit.label);
    this.pass(exit);
  }

  private pass({ label, args }: Jump): void {
    label.values.forEach((phi, at) => this.depends(args[at]) && this.dependent.add(phi));
  }
}
