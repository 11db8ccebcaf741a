// A program's machine code: first for its whole band of inputs, and then for inputs that keep coming back.
//
// Exact sizes settle most index checks, let indices be integers and make divisors and loop counts constant. Results
// are the same in every form.
import { inBand } from '../language/bands.ts';
import type { Compiled } from '../language/compile.ts';
import type { Range } from '../language/range.ts';
import { Form } from './form.ts';
import type { Gpu } from './gpu.ts';

const MOST_EXACT_FORMS = 8;

export class Forms {
  readonly general: Form;
  private readonly gpu: Gpu;
  private readonly exact: { bands: Range[]; form: Form }[] = [];
  private readonly patienceMs: number;
  /** The whole inputs that the general form has had ever since its time was last 0, and NaN for the others. */
  private steady: number[] | undefined;
  private spentMs = 0;

  /** An exact form is made once the general one has run for `patienceMs`. */
  constructor(gpu: Gpu, compiled: Compiled, patienceMs: number) {
    this.gpu = gpu;
    this.general = new Form(gpu, compiled, compiled.program);
    this.patienceMs = patienceMs;
  }

  formFor(inputs: number[]): Form {
    const { general, exact } = this;
    for (let at = 0; at < exact.length; at++) if (inBands(exact[at].bands, inputs)) return exact[at].form;
    if (exact.length === MOST_EXACT_FORMS) return general;
    const steady = (this.steady ??= inputs.map((input) =>
      Number.isSafeInteger(input) && !Object.is(input, -0) ? input : NaN,
    ));
    for (let at = 0; at < inputs.length; at++) if (!Object.is(steady[at], inputs[at])) steady[at] = NaN;
    if (this.spentMs < this.patienceMs) return general;
    [this.steady, this.spentMs] = [undefined, 0];
    const fixed = new Set([...steady.keys()].filter((at) => !Number.isNaN(steady[at])));
    const narrowed = general.compiled.narrowedTo(inputs, fixed);
    // A launch brings only the tables of the general form.
    const tables = new Set(general.compiled.program.arrays.map(({ table }) => table));
    const form = narrowed.program.arrays.every(({ table }) => tables.has(table))
      ? new Form(this.gpu, narrowed, general.compiled.program)
      : general;
    exact.push({ bands: narrowed.bands, form });
    return form;
  }

  account(form: Form, milliseconds: number): void {
    if (form === this.general) this.spentMs += milliseconds;
  }
}

function inBands(bands: Range[], inputs: number[]): boolean {
  for (let at = 0; at < bands.length; at++) if (!inBand(bands[at], inputs[at])) return false;
  return true;
}
