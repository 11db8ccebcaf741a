// The communicator's element-by-element reductions, as kernels on ranges of the heap.
import type { ArrayType, NumberArray } from '../../system/typed-array.ts';
import { compiling } from '../compiling.ts';
import { elementNamed, type Element } from '../elements.ts';
import { kernel, type ReduceOp } from '../kernel.ts';

/** `out[i] = a[i] op b[i]` for `count` elements at these byte offsets. `out` is `a`, `b` or apart from both. */
export type Elementwise = (out: number, a: number, b: number, count: number) => void;

type Combine = (a: number, b: number) => number;

const OPERATORS: Record<ReduceOp, Combine> = {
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

/** Adds the elements that a word holds, with no carry from one into the next. */
const sumOfBytes = (a: number, b: number): number =>
  ((a & 0x7f7f7f7f) + (b & 0x7f7f7f7f)) ^ ((a ^ b) & 0x80808080);
const sumOfHalves = (a: number, b: number): number =>
  ((a & 0x7fff7fff) + (b & 0x7fff7fff)) ^ ((a ^ b) & 0x80008000);

/** A vector has four lanes however narrow the elements are, so these work on whole 32-bit words where they can. */
function onWords(op: ReduceOp, { bytes, clamped }: Element): Combine | undefined {
  if (bytes >= 4) return undefined;
  if (op === 'sum' && !clamped) return bytes === 1 ? sumOfBytes : sumOfHalves;
  return op === 'and' || op === 'or' || op === 'xor' ? OPERATORS[op] : undefined;
}

/** Loads the compiler, and gives the function that compiles a loop. */
export async function loadElementwise(): Promise<
  (op: ReduceOp, Type: ArrayType<NumberArray>) => Elementwise
> {
  const { DirectKernel, MOST } = await import('./direct.ts');
  const compile = (combine: Combine, element: Element): Elementwise => {
    const each = kernel(
      (item, out: NumberArray, a: NumberArray, b: NumberArray) => {
        out[item.globalId] = combine(a[item.globalId], b[item.globalId]);
      },
      { uses: () => [combine] },
    );
    const direct = compiling(() => new DirectKernel(each, [element, element, element]));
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
  return (op, { name }) => {
    const element = elementNamed(name)!;
    const isWrapping = op === 'product' && element.bytes === 4 && element.type !== 'f32';
    const combine = isWrapping ? wrappingProduct : OPERATORS[op];
    const combineWords = onWords(op, element);
    if (combineWords === undefined) return compile(combine, element);
    const words = compile(combineWords, elementNamed('Int32Array')!);
    let rest: Elementwise | undefined;
    return (out, a, b, count) => {
      const byteLength = count * element.bytes;
      const done = byteLength - (byteLength % 4);
      words(out, a, b, done / 4);
      if (done < byteLength)
        (rest ??= compile(combine, element))(
          out + done,
          a + done,
          b + done,
          (byteLength - done) / element.bytes,
        );
    };
  };
}
