import type { Element } from '../elements.ts';
import type { Precision, ReduceOp } from '../kernel.ts';
import type { Triple } from './ir.ts';

export type Parameter =
  | { readonly kind: 'number' | 'boolean' }
  | { readonly kind: 'global'; readonly element: Element }
  | { readonly kind: 'local'; readonly element: Element; readonly length: number };

/** What a program takes as fixed about its launches. */
export interface Signature {
  readonly precision: Precision;
  readonly parameters: Parameter[];
  /** The number of axes, leaving out the last ones if their range is 1. */
  readonly dimensions: number;
  readonly local: Triple | undefined;
  /** Whether rows are too short to be worth running one by one. */
  readonly shortRows: boolean;
  readonly aliased: boolean;
  readonly reduction: ReduceOp | undefined;
}
