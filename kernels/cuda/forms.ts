// A program's machine code: first for its whole band of inputs, and then for inputs that keep coming back.
//
// Exact sizes settle most index checks, let indices be integers and make divisors and loop counts constant. Results
// are the same in every form.
import { inBand } from '../language/bands.ts';
import type { Compiled } from '../language/compile.ts';
import type { Range } from '../language/range.ts';
import type { Handle } from './driver.ts';
import type { Gpu } from './gpu.ts';
import { ENTRY, generate, type Generated } from './ptx/generate.ts';

const MOST_EXACT_FORMS = 8;

export class Form {
  readonly compiled: Compiled;
  readonly generated: Generated;
  private handle: Handle | undefined;

  constructor(compiled: Compiled) {
    this.compiled = compiled;
    this.generated = generate(compiled);
  }

  entryOn(gpu: Gpu): Handle {
    const { ptx, sharedBytes } = this.generated;
    return (this.handle ??= gpu.load(ptx, ENTRY, sharedBytes, this));
  }
}

export class Forms {
  readonly general: Form;
  private readonly exact: { bands: Range[]; form: Form }[] = [];
  private readonly patienceMs: number;
  /** The whole inputs that the general form has had ever since its time was last 0, and NaN for the others. */
  private steady: number[] | undefined;
  private spentMs = 0;

  /** An exact form is made once the general one has run for `patienceMs`. */
  constructor(compiled: Compiled, patienceMs: number) {
    this.general = new Form(compiled);
    this.patienceMs = patienceMs;
  }

  formFor(inputs: number[]): Form {
    const { general, exact } = this;
    const known = exact.find(({ bands }) => bands.every((band, at) => inBand(band, inputs[at])));
    if (known || exact.length === MOST_EXACT_FORMS) return known?.form ?? general;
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
      ? new Form(narrowed)
      : general;
    exact.push({ bands: narrowed.bands, form });
    return form;
  }

  account(form: Form, milliseconds: number): void {
    if (form === this.general) this.spentMs += milliseconds;
  }
}
