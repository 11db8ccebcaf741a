// Moves what a loop computes or loads afresh on each pass, with the same result, to before the loop.
import {
  contains,
  isPure,
  mayLeave,
  regionsOf,
  synchronises,
  type If,
  type KernelArray,
  type Loop,
  type Program,
  type Region,
  type Statement,
  type Value,
} from './ir.ts';
import { isGuard } from './output.ts';
import { rangeOfOperation, truthOf } from './range.ts';

export function hoistInvariants({ main, aliased }: Program): void {
  const visit = (region: Region): void => {
    region.body = region.body.flatMap((statement): Statement[] => {
      if (statement.kind !== 'value') regionsOf(statement).forEach(visit);
      return statement.kind === 'loop' ? [...takeInvariants(statement, aliased), statement] : [statement];
    });
  };
  visit(main.body);
}

/** Only what the first pass is sure to run can move, since a load may be at fault. */
function takeInvariants(loop: Loop, aliased: boolean): Value[] {
  const changing = new Set(loop.head.values);
  const mayChange = (array: KernelArray): boolean =>
    contains(loop, (value) => {
      if (synchronises(value)) return array.written || aliased;
      const other = value.op === 'load' ? undefined : value.array;
      return other === array || (aliased && other?.space === 'global' && array.space === 'global');
    });
  const invariants: Value[] = [];
  const remaining: Statement[] = [];
  let certain = true;
  for (const statement of loop.body.body) {
    if (statement.kind !== 'value') {
      for (const phi of statement.end.values) changing.add(phi);
      certain &&= !mayLeave(statement) || (statement.kind === 'if' && passesFirstTime(statement, loop));
    } else if (certain && !statement.args.some((arg) => changing.has(arg))) {
      if (statement.op === 'load' ? !mayChange(statement.array!) : isPure(statement)) {
        invariants.push(statement);
        continue;
      }
    }
    if (statement.kind === 'value') changing.add(statement);
    remaining.push(statement);
  }
  loop.body.body = remaining;
  return invariants;
}

function passesFirstTime(branch: If, { head, initial }: Loop): boolean {
  const firstRange = (value: Value): Value['range'] => {
    if (head.values.includes(value)) return initial[head.values.indexOf(value)].range;
    const compares = value.type === 'bool' && isPure(value) && value.args.length > 0;
    return compares ? rangeOfOperation(value, value.args.map(firstRange)) : value.range;
  };
  return isGuard(branch) && truthOf(firstRange(branch.test)) === false;
}
