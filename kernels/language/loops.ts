// Translates loops, and unrolls the short ones whose passes can be counted.
import type * as Syntax from 'acorn';
import type { Target } from './builder.ts';
import type { Context } from './context.ts';
import { evaluate, test } from './expressions.ts';
import { fold } from './fold.ts';
import { Value } from './ir.ts';
import { lookUp, type Variable } from './operands.ts';
import { not } from './operators.ts';
import { summarise } from './source.ts';
import { execute, hoist } from './statements.ts';

type LoopNode = Syntax.ForStatement | Syntax.WhileStatement | Syntax.DoWhileStatement;

const MOST_PASSES = 16;
/** An outer loop is unrolled only if it is as short as the side of a filter. */
const MOST_OUTER_PASSES = 5;
/** The most syntax that all the copies of a loop's body may add up to. */
const UNROLLED_SIZE = 1500;

export function loop(context: Context, node: LoopNode, labels: string[]): void {
  const { builder } = context;
  const key = context.key(node);
  const pass = (end: Target, unrolled = false): void => {
    builder.block((next) => {
      context.breakables.push({ labels, plain: true, end, next });
      execute(context, node.body);
      context.breakables.pop();
    });
    if (!builder.live || node.type !== 'ForStatement' || !node.update) return;
    if (unrolled) renewVariables(context);
    evaluate(context, node.update);
  };
  context.inScope(() => {
    if (node.type === 'ForStatement' && node.init) {
      hoist(context, [node.init]);
      (node.init.type === 'VariableDeclaration' ? execute : evaluate)(context, node.init);
    }
    const passes =
      node.type === 'ForStatement' && !context.findings.ruledOut.has(key) ? countPasses(context, node) : 0;
    if (passes > 0) {
      context.copies *= passes;
      builder.block((end) => {
        for (let done = 0; done <= passes && builder.live; done++) {
          // A function that the body calls may have changed the counter or the bound.
          const goesOn = test(context, node.test!);
          if (goesOn.op !== 'const' || goesOn.number !== Number(done < passes)) return context.ruleOut(key);
          if (done < passes) pass(end, true);
        }
      });
      context.copies /= passes;
      return;
    }
    builder.loop(key, assignedBy(context, node), context.site(node), (end) => {
      if (node.type !== 'DoWhileStatement' && node.test) leaveUnless(context, node.test, end);
      pass(end);
      if (node.type === 'DoWhileStatement' && builder.live) leaveUnless(context, node.test, end);
    });
  });
}

/** Each pass of `for (let …)` has variables of its own, which a function made in that pass goes on seeing. */
function renewVariables(context: Context): void {
  const { builder } = context;
  const { variables: earlier, parent } = context.scope!;
  const variables = new Map<string, Variable>();
  for (const [name, { key, slot, constant }] of earlier) {
    const variable = builder.declare(key, constant);
    builder.state[variable.slot] = builder.state[slot];
    variables.set(name, variable);
  }
  context.scope = { variables, parent };
}

/** Each part of `a && b` leaves by itself, so that a part which all work-items share stays a plain branch. */
function leaveUnless(context: Context, condition: Syntax.AnyNode, end: Target): void {
  if (condition.type === 'LogicalExpression' && condition.operator === '&&') {
    leaveUnless(context, condition.left, end);
    leaveUnless(context, condition.right, end);
    return;
  }
  const fails = not(context, test(context, condition));
  context.builder.if(fails, () => context.builder.jump(end));
}

function assignedBy(context: Context, node: Syntax.AnyNode): Variable[] {
  const variables = [...summarise(node).assigned].map((name) => lookUp(context.scope, name));
  return variables.filter((variable): variable is Variable => !!variable && context.isLive(variable));
}

/** How often the loop runs, if it is to be unrolled; otherwise 0. */
function countPasses(context: Context, node: Syntax.ForStatement): number {
  const { builder } = context;
  const { size, hasLoop } = summarise(node.body);
  const most = Math.min(hasLoop ? MOST_OUTER_PASSES : MOST_PASSES, UNROLLED_SIZE / (size * context.copies));
  if (!node.test || !node.update || most < 1 || summarise(node.test).assigned.size > 0) return 0;
  const entry = builder.state.slice();
  const arrays = context.arrays.length;
  const needed = new Set<number>();
  let passes = 0;
  // A trial run of the test and the update, in a region that is thrown away.
  const trial = builder.nested(() => {
    for (const { slot } of assignedBy(context, node.body)) {
      const held = builder.state[slot];
      if (held?.kind === 'scalar') builder.state[slot] = { ...held, value: new Value('phi', 'f64') };
    }
    for (; ; passes++) {
      const continues = knownValue(context, test(context, node.test!), needed);
      if (continues === 0) return;
      if (continues === undefined || passes + 1 > most) break;
      evaluate(context, node.update!);
    }
    passes = 0;
  });
  builder.state = entry;
  const simple = trial.body.every((statement) => statement.kind === 'value' && !statement.site);
  if (passes === 0 || !simple || context.arrays.length > arrays) return 0;
  if (needed.size === 0) return passes;
  for (const input of needed) context.findings.pinned.add(input);
  builder.stale = true;
  return 0;
}

/** What a value is in the launch at hand, noting in `needed` the inputs that this rests on. */
function knownValue(context: Context, value: Value, needed: Set<number>, depth = 0): number | undefined {
  if (value.op === 'const') return value.number;
  if (value.op === 'input' && context.mayPin) {
    needed.add(value.number);
    const known = context.inputs[value.number];
    return Number.isInteger(known) && known !== 0 ? known : undefined;
  }
  if (value.args.length === 0 || depth > MOST_PASSES) return undefined;
  const operands: number[] = [];
  for (const arg of value.args) {
    const operand =
      arg === value.args[0] && operands.length > 0
        ? operands[0]
        : knownValue(context, arg, needed, depth + 1);
    if (operand === undefined) return undefined;
    operands.push(operand);
  }
  return fold(value, operands);
}
