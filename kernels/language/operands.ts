// What an expression stands for while a kernel is translated. Only scalars exist at run time.
import type { Element } from '../elements.ts';
import { constant, type KernelArray, type Value } from './ir.ts';
import type { FunctionNode, Site, Source } from './source.ts';

/** A JavaScript type, or several. Booleans are 0 and 1, `undefined` is NaN, and a role is its number. */
export type Tag = 'number' | 'boolean' | 'undefined' | 'role' | 'mixed';

/** Under `precision: 'f32'`, an operation takes the greatest width among its operands. */
export const Width = { adapts: 0, f32: 1, f64: 2 } as const;

export interface Scalar {
  readonly kind: 'scalar';
  readonly value: Value;
  readonly tag: Tag;
  readonly width: number;
}

export interface Closure {
  readonly kind: 'function';
  readonly source: Source;
  readonly node: FunctionNode;
  readonly scope: Scope | undefined;
}

export interface ArrayOperand {
  readonly kind: 'array';
  readonly array: KernelArray;
  readonly width: number;
  /** For a private array that only constants index: a variable for each element, in place of memory. */
  readonly elements?: { readonly key: string; readonly variables: Variable[] };
}

export type Operand =
  | Scalar
  | Closure
  | ArrayOperand
  | { readonly kind: 'string'; readonly text: string }
  /** Something that the language provides, by its path: `item`, `item.subGroup.scan`, `Math.abs`. */
  | { readonly kind: 'builtin'; readonly path: string }
  | { readonly kind: 'class'; readonly element: Element }
  /** An outer object, whose properties are constants. */
  | { readonly kind: 'object'; readonly object: object }
  /** `[a, b]`, which can only be taken apart or copied into a private array. */
  | { readonly kind: 'list'; readonly entries: Operand[] }
  /** What a variable holds after paths on which it held different arrays or functions. */
  | { readonly kind: 'conflict' };

export interface Variable {
  /** The same at each pass over the kernel. */
  readonly key: string;
  /** Its place in the builder's state. */
  readonly slot: number;
  readonly constant: boolean;
  /** Whether it is assigned only on the way out of its construct, so that no loop carries it. */
  readonly once: boolean;
}

export interface Scope {
  readonly variables: Map<string, Variable>;
  readonly parent: Scope | undefined;
}

/** One inlined call. */
export interface Frame {
  readonly source: Source;
  readonly node: FunctionNode;
  readonly path: string;
  readonly call: Site | undefined;
  readonly parent: Frame | undefined;
}

export function scalar(value: Value, tag: Tag = 'number', width: number = Width.adapts): Scalar {
  return { kind: 'scalar', value, tag, width };
}

export function literal(value: number | boolean): Scalar {
  return typeof value === 'number' ? scalar(constant(value)) : scalar(constant(+value, 'bool'), 'boolean');
}

export const UNDEFINED = scalar(constant(NaN), 'undefined');
export const CONFLICT: Operand = { kind: 'conflict' };

export function joinTags(a: Tag, b: Tag): Tag {
  return a === b || b === 'undefined' ? a : a === 'undefined' ? b : 'mixed';
}

export function lookUp(scope: Scope | undefined, name: string): Variable | undefined {
  return scope && (scope.variables.get(name) ?? lookUp(scope.parent, name));
}

export function describe(operand: Operand): string {
  switch (operand.kind) {
    case 'scalar':
      return operand.tag === 'role' ? 'a string' : 'a number';
    case 'builtin':
      return operand.path;
    case 'array':
    case 'object':
      return `an ${operand.kind}`;
    case 'list':
      return 'a plain array';
    case 'conflict':
      return 'an array or function that is chosen at run time';
    default:
      return `a ${operand.kind}`;
  }
}
