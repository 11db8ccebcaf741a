// Translates statements, and inlines the calls of functions.
import type * as Syntax from 'acorn';
import type { Target } from './builder.ts';
import type { Context } from './context.ts';
import { entry, evaluate, nameOfConstruct, property, test } from './expressions.ts';
import { loop } from './loops.ts';
import { literal, UNDEFINED, type Closure, type Operand, type Scalar } from './operands.ts';
import { binary } from './operators.ts';
import { addNames, summarise, type FunctionNode } from './source.ts';

export function callFunction(
  context: Context,
  closure: Closure,
  args: Operand[],
  call: Syntax.Node,
): Operand {
  const { builder, frame, scope, breakables, leave } = context;
  for (let active: typeof frame | undefined = frame; active; active = active.parent) {
    if (active.node === closure.node) context.unsupported(call, 'recursion');
  }
  const path = context.key(call);
  const returned = builder.withResult(path, (result) =>
    builder.block((end) => {
      context.frame = {
        source: closure.source,
        node: closure.node,
        path,
        call: context.site(call),
        parent: frame,
      };
      context.scope = closure.scope;
      context.breakables = [];
      context.leave = (operand) => {
        builder.assign(result, operand);
        builder.jump(end);
      };
      functionBody(context, closure.node, args);
    }),
  );
  Object.assign(context, { frame, scope, breakables, leave });
  if (!builder.live) context.fail(call, 'this call never returns');
  return returned;
}

/** Translates the function of the current frame, up to its every call of `context.leave`. */
export function functionBody(context: Context, node: FunctionNode, args: Operand[]): void {
  if (node.async || node.generator)
    context.unsupported(node, node.async ? 'an async function' : 'a generator');
  context.inScope(() => {
    const { body, params } = node;
    for (const name of summarise(body).hoisted)
      context.builder.assign(context.declare(name, body, false), UNDEFINED);
    for (const parameter of params) declareNames(context, parameter, false);
    params.forEach((parameter, at) => initialise(context, parameter, args[at] ?? UNDEFINED));
    if (body.type !== 'BlockStatement') return context.leave(evaluate(context, body), body);
    execute(context, body);
    if (context.builder.live) context.leave(UNDEFINED, { ...body, start: body.end - 1 });
  });
}

function declareNames(context: Context, pattern: Syntax.AnyNode, isConstant: boolean): void {
  const names = new Set<string>();
  addNames(pattern, names);
  for (const name of names) context.declare(name, pattern, isConstant);
}

function initialise(context: Context, pattern: Syntax.AnyNode, operand: Operand): void {
  bind(context, pattern, operand, (target, part) => {
    context.builder.assign(context.variable(target as Syntax.Identifier)!, part);
  });
}

/** Takes `operand` apart as the pattern says, and calls `set` for each target in it. */
export function bind(
  context: Context,
  pattern: Syntax.AnyNode,
  operand: Operand,
  set: (target: Syntax.AnyNode, part: Operand) => void,
): void {
  switch (pattern.type) {
    case 'AssignmentPattern':
      if (context.mayBeUnset(operand))
        context.unsupported(pattern, 'a default for a variable that may be unset');
      return bind(
        context,
        pattern.left,
        operand === UNDEFINED ? evaluate(context, pattern.right) : operand,
        set,
      );
    case 'ObjectPattern':
      for (const part of pattern.properties) {
        if (part.type !== 'Property' || part.computed || part.key.type !== 'Identifier') {
          context.unsupported(part, 'this pattern');
        }
        bind(context, part.value, property(context, operand, part.key.name, part.key), set);
      }
      return;
    case 'ArrayPattern':
      return pattern.elements.forEach((part, at) => {
        if (part) bind(context, part, entry(context, operand, literal(at), part), set);
      });
    case 'RestElement':
      return context.unsupported(pattern, nameOfConstruct(pattern));
    default:
      set(pattern, operand);
  }
}

/** Brings the names that the statements declare into the current scope. */
export function hoist(context: Context, statements: Syntax.AnyNode[]): void {
  for (const node of statements) {
    if (node.type === 'VariableDeclaration' && node.kind !== 'var') {
      for (const { id } of node.declarations) declareNames(context, id, node.kind === 'const');
    } else if (node.type === 'FunctionDeclaration') {
      context.builder.assign(context.declare(node.id!.name, node, false), evaluate(context, node));
    }
  }
}

function executeAll(context: Context, statements: Syntax.AnyNode[]): void {
  for (const statement of statements) if (context.builder.live) execute(context, statement);
}

export function execute(context: Context, node: Syntax.AnyNode, labels: string[] = []): void {
  const { builder } = context;
  switch (node.type) {
    case 'EmptyStatement':
    case 'FunctionDeclaration':
      return;
    case 'ExpressionStatement':
      evaluate(context, node.expression);
      return;
    case 'VariableDeclaration':
      for (const { id, init } of node.declarations) {
        if (init || node.kind !== 'var') initialise(context, id, init ? evaluate(context, init) : UNDEFINED);
      }
      return;
    case 'BlockStatement':
      return context.inScope(() => {
        hoist(context, node.body);
        executeAll(context, node.body);
      });
    case 'IfStatement':
      return builder.if(
        test(context, node.test),
        () => execute(context, node.consequent),
        () => node.alternate && execute(context, node.alternate),
      );
    case 'SwitchStatement':
      return switchStatement(context, node);
    case 'ForStatement':
    case 'WhileStatement':
    case 'DoWhileStatement':
      return loop(context, node, labels);
    case 'LabeledStatement': {
      const names = [...labels, node.label.name];
      return builder.block((end) => {
        context.breakables.push({ labels: names, plain: false, end });
        execute(context, node.body, names);
        context.breakables.pop();
      });
    }
    case 'BreakStatement':
    case 'ContinueStatement': {
      const name = node.label?.name;
      const named = context.breakables.filter((outer) => (name ? outer.labels.includes(name) : outer.plain));
      const target =
        node.type === 'BreakStatement' ? named.at(-1)!.end : named.findLast(({ next }) => next)!.next!;
      return builder.jump(target);
    }
    case 'ReturnStatement':
      return context.leave(node.argument ? evaluate(context, node.argument) : UNDEFINED, node);
    default:
      context.unsupported(node, nameOfConstruct(node));
  }
}

/** Each case starts where a block ends, and the tests stand in the innermost block. */
function switchStatement(context: Context, { discriminant, cases }: Syntax.SwitchStatement): void {
  const { builder } = context;
  const chosen = evaluate(context, discriminant);
  const starts: Target[] = [];
  const upTo = (count: number, end: Target): void => {
    if (count > 0) {
      builder.block((start) => {
        starts[count - 1] = start;
        upTo(count - 1, end);
      });
      return executeAll(context, cases[count - 1].consequent);
    }
    cases.forEach((each, at) => {
      if (!each.test) return;
      const matches: Scalar = binary(context, '===', chosen, evaluate(context, each.test), each);
      builder.if(matches.value, () => builder.jump(starts[at]));
    });
    builder.jump(starts[cases.findIndex((each) => !each.test)] ?? end);
  };
  builder.block((end) =>
    context.inScope(() => {
      hoist(
        context,
        cases.flatMap(({ consequent }) => consequent),
      );
      context.breakables.push({ labels: [], plain: true, end });
      upTo(cases.length, end);
      context.breakables.pop();
    }),
  );
}
