// Finds the loops that count up or down to a fixed bound, several passes of which can run without a test between them.
import { isInteger, walk, type If, type Loop, type Value } from '../language/ir.ts';
import { isGuard } from '../language/output.ts';

/** The most statements that all the copies of a body may add up to, and the numbers of copies, best first. */
const MOST_STATEMENTS = 160;
const COPIES = [8, 4, 2];
/** What an access with its check counts for. */
const CHECK_SIZE = 6;

export interface Unrolling {
  readonly copies: number;
  /** The statement that leaves the loop. */
  readonly guard: If;
  readonly counter: Value;
  readonly bound: Value;
  /** All the copies pass the guard if `counter + reach` is below the bound, or above it in a loop that counts down. */
  readonly reach: number;
  readonly down: boolean;
  readonly signed: boolean;
}

export function unrollingOf(loop: Loop): Unrolling | undefined {
  const { head, body } = loop;
  const inner = new Set(head.values);
  let size = 0;
  walk(loop, (statement) => {
    if (statement.kind === 'value') size += statement.array && statement.checked ? CHECK_SIZE : 1;
    else size += statement.kind === 'loop' && statement !== loop ? Infinity : 1;
    for (const value of statement.kind === 'value' ? [statement] : statement.end.values) inner.add(value);
  });
  const copies = COPIES.find((count) => count * size <= MOST_STATEMENTS);
  if (!copies || body.exit?.label !== head) return undefined;
  for (const guard of body.body) {
    if (guard.kind !== 'if' || !isGuard(guard)) continue;
    const { op, args } = guard.test;
    if ((op !== 'lt' && op !== 'le') || !isInteger(args[0].type)) continue;
    const down = inner.has(args[0]);
    const [moving, bound] = down ? args : args.toReversed();
    const [counter, ahead] = withoutConstant(moving);
    if (inner.has(bound) || !head.values.includes(counter)) continue;
    const [stepped, step] = withoutConstant(body.exit.args[head.values.indexOf(counter)]);
    if (stepped !== counter || !(down ? step < 0 && ahead <= 0 : step > 0 && ahead >= 0)) continue;
    const reach = ahead + (copies - 1) * step - (op === 'lt' ? Math.sign(step) : 0);
    return { copies, guard, counter, bound, reach, down, signed: args[0].type === 'i32' };
  }
  return undefined;
}

/** An integer as another one plus a constant, modulo 2³². */
function withoutConstant(value: Value): [Value, number] {
  const { op, type, args } = value;
  if (!isInteger(type)) return [value, NaN];
  if (op === 'convert') return withoutConstant(args[0]);
  const [term, other] = op === 'add' && args[0].op === 'const' ? args.toReversed() : args;
  if ((op !== 'add' && op !== 'sub') || other.op !== 'const') return [value, 0];
  return [term, (op === 'add' ? other.number : -other.number) | 0];
}
