// The compiler's stages that all back ends share.
import { generalBand, tightBand, wideBand } from './bands.ts';
import { integerTypeFor } from './demands.ts';
import { Footprints } from './footprints.ts';
import { hoistInvariants } from './hoist.ts';
import { FIRST_ARGUMENT_INPUT, isFloating, jumpsIn, volumeOf, walk, type Program, type Value } from './ir.ts';
import { narrow } from './narrow.ts';
import { prune } from './prune.ts';
import { ANY_NUMBER, exactly, range, U32_MAX, wholeWithin, type Range } from './range.ts';
import { analyseRanges, type Ranges } from './ranges.ts';
import type { Signature } from './signature.ts';
import type { Source } from './source.ts';
import { translateKernel } from './translate.ts';

/** A bound on an index below this comes from the kernel's own constants more often than from the bands of its inputs. */
const SHORT_ARRAY = 2 ** 14;

export interface Compiled {
  /** Typed and optimised. */
  readonly program: Program;
  /** The program holds for launches whose inputs are all within these. */
  readonly bands: Range[];
  /** The inputs whose values are compiled in. */
  readonly pinned: Set<number>;
  footprints(): Footprints;
  /** The same kernel, proved for launches that have just these values of the `exact` inputs. */
  narrowedTo(inputs: ArrayLike<number>, exact: ReadonlySet<number>): Compiled;
}

export interface Specialisation {
  /** Whether the values of inputs may be compiled in. */
  readonly mayPin: boolean;
  /** Inputs that have varied too much to be worth a narrow band. */
  readonly unsettled: ReadonlySet<number>;
  /** Whole inputs whose band is their value alone. */
  readonly exact?: ReadonlySet<number>;
}

/** Compiles a kernel for launches like the one with these inputs. */
export function compile(
  source: Source,
  signature: Signature,
  inputs: ArrayLike<number>,
  { mayPin, unsettled, exact }: Specialisation,
): Compiled {
  const { program, pinned } = translateKernel(source, signature, inputs, mayPin);
  const floating = floatingValues(program);
  const used = new Set(floating.filter(({ op }) => op === 'input').map(({ number }) => number));
  let bands: Range[] = [];
  const analyse = (band: (number: number) => Range): Ranges => {
    bands = Array.from(inputs, (number, at) => {
      if (pinned.has(at) || exact?.has(at)) return exactly(number);
      if (at < FIRST_ARGUMENT_INPUT) {
        // One program serves the short and the long runs of a kernel over one axis, unless that costs it integers.
        const generous = signature.dimensions === 1 && band === wideBand && !used.has(at);
        const side =
          at < signature.dimensions ? band(generous ? Math.max(number, 2 ** 24) : number) : exactly(1);
        return range(
          used.has(at) && side.whole ? side.min : 1,
          Math.min(side.max, Number.MAX_SAFE_INTEGER),
          true,
        );
      }
      return !used.has(at) ? ANY_NUMBER : unsettled.has(at) ? generalBand(number) : band(number);
    });
    for (const value of floating) {
      if (value.op !== 'const')
        value.range = value.op === 'input' ? bands[value.number] : idRange(value, program, bands);
    }
    return analyseRanges(program.main);
  };
  let ranges = analyse(wideBand);
  const missed = overflows(ranges);
  if (missed > 0 && overflows((ranges = analyse(tightBand))) >= missed) ranges = analyse(wideBand);
  assumeLengths(ranges, bands, inputs, unsettled);
  for (const { length } of program.arrays) if (length.op === 'input') length.range = bands[length.number];
  const typed = narrow(program, ranges);
  prune(typed);
  hoistInvariants(typed);
  let footprints: Footprints | undefined;
  return {
    program: typed,
    bands,
    pinned,
    footprints: () => (footprints ??= new Footprints(program, ranges)),
    narrowedTo: (values, which) =>
      compile(source, signature, values, { mayPin: pinned.size > 0, unsettled, exact: which }),
  };
}

/** Where this launch's array holds every index that a short loop can make, later ones are expected to, and need no check. */
function assumeLengths(
  { operands }: Ranges,
  bands: Range[],
  inputs: ArrayLike<number>,
  unsettled: ReadonlySet<number>,
): void {
  for (const [{ array }, [index]] of operands) {
    if (array?.length.op !== 'input') continue;
    const at = array.length.number;
    if (unsettled.has(at) || index.max >= SHORT_ARRAY || !wholeWithin(index, 0, inputs[at] - 1)) continue;
    bands[at] = range(Math.max(bands[at].min, index.max + 1), Math.min(bands[at].max, U32_MAX), true);
  }
}

function idRange({ name }: Value, { local, flat }: Program, bands: Range[]): Range {
  const axis = 'XYZ'.indexOf(name.at(-1)!);
  if (name === 'localId') return range(0, volumeOf(local!) - 1, true);
  const items = flat ? bands[0].max * bands[1].max * bands[2].max : bands[axis].max;
  return range(0, Math.ceil(items / (local?.[axis] ?? 1)) - 1, true);
}

function floatingValues({ main }: Program): Value[] {
  const found = new Set<Value>(jumpsIn(main).flatMap(({ args }) => args));
  walk(main, (statement) => {
    if (statement.kind === 'if') found.add(statement.test);
    else if (statement.kind === 'value') for (const arg of statement.args) found.add(arg);
  });
  return [...found].filter(isFloating);
}

/** How many whole numbers fit no 32-bit type. */
function overflows({ operands }: Ranges): number {
  let count = 0;
  for (const { range: r, op } of operands.keys()) {
    if ((op === 'add' || op === 'sub' || op === 'mul') && r.whole && !r.nan && !integerTypeFor(r)) count++;
  }
  return count;
}
