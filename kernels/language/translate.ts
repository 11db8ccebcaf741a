// The front end: from a function's syntax to a program over JavaScript's numbers.
import type * as Syntax from 'acorn';
import type { Precision } from '../kernel.ts';
import { Context, type Findings } from './context.ts';
import { constant, FIRST_ARGUMENT_INPUT, Value, type Block, type Program, type Type } from './ir.ts';
import { itemProperty, layoutOf } from './item.ts';
import { scalar, type Operand } from './operands.ts';
import type { Parameter, Signature } from './signature.ts';
import type { Source } from './source.ts';
import { callFunction, functionBody } from './statements.ts';

/** Repeats a pass until it learns nothing new. */
function untilSettled(
  source: Source,
  signature: Signature,
  inputs: ArrayLike<number>,
  mayPin: boolean,
  pass: (context: Context) => void,
): Context {
  const findings: Findings = {
    facts: { types: new Map(), hidden: new Map(), unset: new Set() },
    pinned: new Set(),
    impliesGroups: false,
    ruledOut: new Set(),
  };
  const frame = { source, node: source.node, path: '', call: undefined, parent: undefined };
  for (;;) {
    const context = new Context(frame, signature, findings, inputs, mayPin);
    pass(context);
    if (!context.builder.stale) return context;
  }
}

export function translateKernel(
  source: Source,
  signature: Signature,
  inputs: ArrayLike<number>,
  mayPin: boolean,
): { program: Program; pinned: Set<number> } {
  const context = untilSettled(source, signature, inputs, mayPin, kernelBody);
  const end = { values: [] };
  const main: Block = { kind: 'block', body: context.builder.region, end };
  if (context.builder.live) main.body.exit = { label: end, args: [] };
  const { aliased, reduction } = signature;
  const site = context.site(source.node);
  const program = { main, arrays: context.arrays, ...layoutOf(context), aliased, reduction, site };
  return { program, pinned: context.findings.pinned };
}

function kernelBody(context: Context): void {
  const { builder, signature } = context;
  const { node } = context.frame;
  const args = signature.parameters.map((parameter, at) =>
    argument(context, parameter, at, node.params[at + 1]),
  );
  const missing = node.params[args.length + 1];
  if (missing && missing.type !== 'AssignmentPattern' && missing.type !== 'RestElement') {
    context.fail(missing, 'the launch gives no argument for this parameter');
  }
  builder.block((end) => {
    context.leave = (operand, at) => {
      if (signature.reduction) {
        const { value, tag } = context.number(operand, at);
        context.effect(tag === 'undefined' ? 'noResult' : 'result', tag === 'undefined' ? [] : [value], at);
      }
      builder.jump(end);
    };
    if (context.findings.impliesGroups) {
      const bounds = [itemProperty(context, 'globalSize')!, itemProperty(context, 'globalId')!];
      builder.if(builder.pure('le', 'bool', bounds), () => builder.jump(end));
    }
    functionBody(context, node, [{ kind: 'builtin', path: 'item' }, ...args]);
  });
}

function argument(context: Context, parameter: Parameter, at: number, pattern?: Syntax.Pattern): Operand {
  const input = context.input(FIRST_ARGUMENT_INPUT + at);
  if (parameter.kind !== 'global' && parameter.kind !== 'local') {
    return scalar(
      parameter.kind === 'number' ? input : context.builder.convert(input, 'bool'),
      parameter.kind,
    );
  }
  const name = pattern?.type === 'Identifier' ? pattern.name : `argument ${at + 1}`;
  const length = parameter.kind === 'local' ? constant(parameter.length) : input;
  return context.arrayOperand(context.array(name, parameter.element, parameter.kind, length));
}

/** A function of floats of one type, as a block that ends with the result. */
export function translateFunction(
  source: Source,
  type: Type & Precision,
): { main: Block; parameters: Value[] } {
  const signature: Signature = {
    precision: 'f32',
    parameters: [],
    dimensions: 1,
    local: undefined,
    shortRows: false,
    aliased: false,
    reduction: undefined,
  };
  const parameters = source.node.params.map((_, number) =>
    Object.assign(new Value('input', type), { number }),
  );
  const end = { values: [new Value('phi', type)] };
  const { builder } = untilSettled(source, signature, [], false, (context) => {
    const args = parameters.map((parameter) => scalar(parameter, 'number', context.widthOf(type)));
    // The call stands in a frame of its own, which would otherwise count as recursion.
    context.frame = { ...context.frame, node: { ...source.node } };
    const callee = { kind: 'function', source, node: source.node, scope: undefined } as const;
    const { value } = context.number(callFunction(context, callee, args, source.node), source.node);
    context.builder.region.exit = { label: end, args: [context.builder.convert(value, type)] };
  });
  return { main: { kind: 'block', body: builder.region, end }, parameters };
}
