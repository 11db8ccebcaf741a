// The communicator's element-by-element reductions, as kernels on ranges of the heap.
import type { ArrayType, NumberArray } from '../../system/typed-array.ts';
import { elementNamed, type Element } from '../elements.ts';
import { kernel, type ReduceOp } from '../kernel.ts';

/** `out[i] = a[i] op b[i]` for `count` elements at these byte offsets. `out` is `a`, `b` or apart from both. */
export type Elementwise = (out: number, a: number, b: number, count: number) => void;

const OPERATORS: Record<ReduceOp, (a: number, b: number) => number> = {
  sum: (a, b) => a + b,
  product: (a, b) => a * b,
  min: (a, b) => Math.min(a, b),
  max: (a, b) => Math.max(a, b),
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  all: (a, b) => (a && b ? 1 : 0),
  any: (a, b) => (a || b ? 1 : 0),
};

const wrappingProduct = (a: number, b: number): number => Math.imul(a, b);

/** Loads the compiler. Each loop is compiled when it is first asked for. */
export async function loadElementwise(): Promise<
  (op: ReduceOp, Type: ArrayType<NumberArray>) => Elementwise
> {
  const { DirectKernel, MOST } = await import('./direct.ts');
  const build = (op: ReduceOp, element: Element): Elementwise => {
    const combine =
      op === 'product' && element.bytes === 4 && element.type !== 'f32' ? wrappingProduct : OPERATORS[op];
    const each = kernel(
      (item, out: NumberArray, a: NumberArray, b: NumberArray) => {
        out[item.globalId] = combine(a[item.globalId], b[item.globalId]);
      },
      { uses: () => [combine] },
    );
    const direct = new DirectKernel(each, [element, element, element]);
    return (out, a, b, count) => {
      for (let done = 0; done < count; done += MOST) {
        const length = Math.min(MOST, count - done);
        const skipped = done * element.bytes;
        direct.setArray(0, out + skipped, length);
        direct.setArray(1, a + skipped, length);
        direct.setArray(2, b + skipped, length);
        direct.run(length);
      }
    };
  };
  const loops = new Map<string, Elementwise>();
  return (op, { name }) => {
    let loop = loops.get(op + name);
    if (!loop) loops.set(op + name, (loop = build(op, elementNamed(name)!)));
    return loop;
  };
}
