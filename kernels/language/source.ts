// A function's text, its syntax tree and the outer names that it lists.
import type * as Syntax from 'acorn';
import { createRequire } from 'node:module';
import { helperUses, type AnyFunction, type HelperOptions } from '../kernel.ts';

const acorn = createRequire(import.meta.url)('acorn') as typeof Syntax;

export type FunctionNode =
  Syntax.FunctionExpression | Syntax.ArrowFunctionExpression | Syntax.FunctionDeclaration;

export interface Source {
  readonly fn: AnyFunction;
  /** The function's text inside a wrapper that makes it an expression. Positions count in this. */
  readonly text: string;
  readonly node: FunctionNode;
  /** Outer values by the way that the text names them, such as `TILE` or `import_shapes.TILE`. */
  readonly uses: ReadonlyMap<string, unknown>;
}

/** A place in a function, and the calls that led there. */
export interface Site {
  readonly source: Source;
  readonly position: number;
  readonly caller: Site | undefined;
}

const helperSources = new WeakMap<AnyFunction, Source>();

export function sourceOfHelper(fn: AnyFunction): Source {
  let source = helperSources.get(fn);
  if (!source) helperSources.set(fn, (source = readSource(fn, helperUses.get(fn))));
  return source;
}

export function readSource(fn: AnyFunction, uses: HelperOptions['uses']): Source {
  return { fn, ...parseFunction(fn), uses: uses ? readUses(uses) : new Map() };
}

function parseFunction(fn: AnyFunction): { text: string; node: FunctionNode } {
  const own = Function.prototype.toString.call(fn);
  // The text of a method is no expression by itself.
  for (const text of [`(${own})`, `({${own}})`]) {
    let node: Syntax.AnyNode;
    try {
      node = acorn.parseExpressionAt(text, 0, { ecmaVersion: 'latest', allowImportExportEverywhere: true });
    } catch {
      continue;
    }
    if (node.type === 'ObjectExpression') node = (node.properties[0] as Syntax.Property).value;
    if (isFunction(node)) return { text, node };
  }
  throw new TypeError(
    `${fn.name || 'this function'} has no source to compile: it is a class, or a built-in or bound function`,
  );
}

function readUses(uses: () => readonly unknown[]): Map<string, unknown> {
  const { body } = parseFunction(uses).node;
  const last = body.type === 'BlockStatement' ? body.body.at(-1) : body;
  const list = last?.type === 'ReturnStatement' ? last.argument : last;
  if (list?.type !== 'ArrayExpression' || list.elements.some((entry) => entry?.type === 'SpreadElement')) {
    throw new TypeError('uses must return a plain list of names, as in uses: () => [distance, TILE]');
  }
  const values = uses();
  const named = new Map<string, unknown>();
  list.elements.forEach((entry, at) => {
    // A minifier may have put a constant's value in place of its name, in the function too.
    const path = entry && pathOf(entry);
    if (path) named.set(path, values[at]);
  });
  return named;
}

/** A name, or a chain of properties on one, as text. */
export function pathOf(node: Syntax.AnyNode): string | undefined {
  if (node.type === 'Identifier') return node.name;
  if (node.type !== 'MemberExpression' || node.computed || node.property.type !== 'Identifier')
    return undefined;
  const object = pathOf(node.object);
  return object && `${object}.${node.property.name}`;
}

export function isFunction(node: Syntax.AnyNode): node is FunctionNode {
  return /Function(Expression|Declaration)$/.test(node.type);
}

/** What the compiler needs to know of a piece of syntax before it goes through it. */
export interface Summary {
  readonly assigned: Set<string>;
  /** Names declared with `var`. */
  readonly hoisted: Set<string>;
  /** A rough measure of the code that it makes. */
  size: number;
  hasLoop: boolean;
}

const CALL_SIZE = 20;
const summaries = new WeakMap<Syntax.AnyNode, Summary>();

export function summarise(root: Syntax.AnyNode): Summary {
  const known = summaries.get(root);
  if (known) return known;
  const summary: Summary = {
    assigned: new Set(),
    hoisted: new Set(),
    size: 0,
    hasLoop: false,
  };
  const visit = (node: Syntax.AnyNode, inner: boolean): void => {
    const { assigned } = summary;
    summary.size += node.type === 'CallExpression' ? CALL_SIZE : 1;
    if (node.type === 'AssignmentExpression') addNames(node.left, assigned);
    else if (node.type === 'UpdateExpression') addNames(node.argument, assigned);
    else if (node.type === 'VariableDeclaration' && node.kind === 'var' && !inner) {
      for (const { id } of node.declarations)
        for (const names of [assigned, summary.hoisted]) addNames(id, names);
    } else if (/^(For|While|DoWhile)/.test(node.type)) summary.hasLoop = true;
    for (const child of childrenOf(node)) visit(child, inner || isFunction(node));
  };
  visit(root, false);
  summaries.set(root, summary);
  return summary;
}

function childrenOf(node: Syntax.AnyNode): Syntax.AnyNode[] {
  return (Object.values(node).flat() as (Syntax.AnyNode | null)[]).filter(
    (child) => !!child?.type,
  ) as Syntax.AnyNode[];
}

/** Adds the variables that a pattern sets. */
export function addNames(pattern: Syntax.AnyNode, names: Set<string>): void {
  if (pattern.type === 'Identifier') names.add(pattern.name);
  else if (pattern.type === 'Property') addNames(pattern.value, names);
  else if (pattern.type === 'AssignmentPattern') addNames(pattern.left, names);
  else if (pattern.type !== 'MemberExpression')
    for (const child of childrenOf(pattern)) addNames(child, names);
}
