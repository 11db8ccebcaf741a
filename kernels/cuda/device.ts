// The CUDA back end.
import type { Device } from '../device.ts';
import { lineOf } from '../language/errors.ts';
import { Forms } from './forms.ts';
import { Gpu } from './gpu.ts';
import { baseAt, MOST_PARAMETER_BYTES, slotsOf } from './layout.ts';
import { GpuMemory } from './memory.ts';
import type { Generated } from './ptx/generate.ts';
import { Runner } from './run.ts';

/** About what it takes to compile a kernel, so that doing it again at most doubles a program's time. */
const PATIENCE_MS = 25;
/** The state of named barriers in the largest group. */
const RESERVED_BYTES = 13 << 10;

/** A kernel is compiled again for its exact inputs once it has run for `patienceMs`. */
export function openDevice(patienceMs = PATIENCE_MS): Device {
  const gpu = new Gpu(Number(process.env.TSMPI_LOCAL_RANK ?? 0));
  const runner = new Runner(gpu);
  return {
    name: gpu.name,
    localMemory: gpu.sharedBytes - RESERVED_BYTES,
    allocate: (element, length) => new GpuMemory(gpu, element, length),
    load(compiled) {
      if (baseAt(compiled.bands.length, slotsOf(compiled.program)) > MOST_PARAMETER_BYTES)
        throw new RangeError(
          `this kernel has too many arguments: a GPU takes ${MOST_PARAMETER_BYTES} bytes of them`,
        );
      const forms = new Forms(gpu, compiled, patienceMs);
      return {
        run: (launch) => runner.run(forms, launch),
        explain: () => explain(forms.general.generated),
      };
    },
  };
}

const BARRIER_NOTES = {
  plain: 'Barriers are the hardware’s own',
  counted: 'Barriers are checked as they run, since some work-items may miss them',
  named: 'Barriers are kept in local memory, since the kernel has named ones',
};

function explain({ ptx, plan, sites }: Generated): string {
  const checked = sites.filter(({ kind }) => kind === 'badIndex');
  const notes = [
    'One thread runs each work-item',
    ...(plan.barriers ? [BARRIER_NOTES[plan.barriers]] : []),
    ...new Set(
      checked.map(({ value }) => `${lineOf(value.site!)}: checks its index into ${value.array!.name}`),
    ),
  ];
  return `${notes.map((note) => `// ${note}.\n`).join('')}${ptx}`;
}
