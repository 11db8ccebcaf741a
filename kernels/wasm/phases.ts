// Finds whether a work-group can run in phases: a loop over its strips for each stretch between two barriers.
//
// That needs every barrier to stand in control flow that the whole group shares. It is much quicker than strips that
// suspend and resume, which serve all other cases.
import {
  contains,
  jumpsIn,
  mayLeave,
  regionsOf,
  synchronises,
  type Construct,
  type Program,
  type Region,
  type Statement,
} from '../language/ir.ts';
import { Shapes } from './shapes.ts';

export interface Phases {
  /** The constructs that the group goes through as one. */
  readonly shared: Set<Statement>;
  /** A value whose stride is 0 here is the same for the whole group. */
  readonly acrossGroup: Shapes;
}

export function phasesOf(program: Program): Phases | undefined {
  const { main } = program;
  if (
    !contains(main, ({ op }) => op === 'barrier') ||
    contains(main, ({ op }) => op === 'signal' || op === 'wait')
  )
    return undefined;
  startBlocksLate(main.body);
  const acrossGroup = new Shapes(program, 'group');
  const shared = new Set<Statement>();
  const agrees = (construct: Construct): boolean => {
    shared.add(construct);
    return (
      !acrossGroup.divergent.has(construct.end) &&
      regionsOf(construct).every(({ body }) =>
        body.every(
          (inner) =>
            inner.kind === 'value' || !(contains(inner, synchronises) || mayLeave(inner)) || agrees(inner),
        ),
      )
    );
  };
  return agrees(main) ? { shared, acrossGroup } : undefined;
}

/** Takes out of each block what precedes the first jump to its end, so that a late `return` encloses no barrier. */
function startBlocksLate(region: Region): void {
  region.body = region.body.flatMap((statement) => {
    if (statement.kind === 'value' || !contains(statement, synchronises)) return [statement];
    regionsOf(statement).forEach(startBlocksLate);
    if (statement.kind !== 'block') return [statement];
    const { body } = statement.body;
    const first = body.findIndex(
      (inner) => inner.kind !== 'value' && jumpsIn(inner).some(({ label }) => label === statement.end),
    );
    return [...body.splice(0, Math.max(0, first)), statement];
  });
}
