// Lets the accesses of an array whose indices differ by a constant share one address.
//
// The difference is known modulo 2³². That makes it exact, since both indices are within an array of under 2³¹ elements.
import { isInteger, type KernelArray, type Value } from '../../language/ir.ts';
import type { Register } from './code.ts';

/** The furthest that an instruction reaches from an address, in bytes. */
const MOST_OFFSET = 2 ** 23;
const MOST_TERMS = 8;

/** A sum of multiples of registers, and a constant. */
interface Linear {
  readonly terms: string[];
  readonly constant: number;
}

export interface Address {
  readonly base: Register;
  readonly offset: number;
  /** Whether the index from which the base was made may be wrong. */
  readonly wrong: Register | undefined;
}

export class Addresses {
  private readonly sums = new Map<Register, Linear>();
  /** The addresses that have been computed on every way to the code being emitted. */
  private readonly known: { array: KernelArray; terms: string; constant: number; address: Address }[] = [];

  private sumIn(register: Register): Linear {
    return this.sums.get(register) ?? { terms: [register], constant: 0 };
  }

  /** Takes note of a constant or of a pure operation, and gives its result. */
  learn(value: Value, operands: Register[], result: Register): Register {
    const sum = isInteger(value.type)
      ? sumOf(
          value,
          operands.map((operand) => this.sumIn(operand)),
        )
      : undefined;
    if (sum && sum.terms.length <= MOST_TERMS) this.sums.set(result, sum);
    return result;
  }

  /** The address of an element, from that of a neighbour or else from `compute`. */
  of(array: KernelArray, index: Register, wrong: Register | undefined, compute: () => Register): Address {
    const { bytes } = array.element;
    const sum = this.sumIn(index);
    const terms = sum.terms.join('+');
    const mayBeLong = bytes === 1 && array.length.range.max >= 2 ** 31;
    for (const other of mayBeLong ? [] : this.known) {
      const offset = ((sum.constant - other.constant) | 0) * bytes;
      if (other.array === array && other.terms === terms && Math.abs(offset) < MOST_OFFSET)
        return { ...other.address, offset };
    }
    const address = { base: compute(), offset: 0, wrong };
    this.known.push({ array, terms, constant: sum.constant, address });
    return address;
  }

  /** Emits code that not every way passes through, and forgets its addresses. */
  within(emit: () => void): void {
    const { length } = this.known;
    emit();
    this.known.length = length;
  }
}

function sumOf({ op, number }: Value, [a, b]: Linear[]): Linear | undefined {
  if (op === 'const') return { terms: [], constant: number | 0 };
  if (op === 'mul' && a.terms.length === 0) return times(b, a.constant);
  if (op === 'mul' && b.terms.length === 0) return times(a, b.constant);
  if (op !== 'add' && op !== 'sub') return undefined;
  const added = op === 'sub' ? times(b, -1) : b;
  return { terms: [...a.terms, ...added.terms].sort(), constant: (a.constant + added.constant) | 0 };
}

function times({ terms, constant }: Linear, factor: number): Linear {
  return { terms: terms.map((term) => `${term}*${factor}`), constant: Math.imul(constant, factor) };
}
