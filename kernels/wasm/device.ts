// The WebAssembly SIMD back end.
import type { Device } from '../device.ts';
import { lineOf } from '../language/errors.ts';
import { contains, synchronises, type Program } from '../language/ir.ts';
import { MOST_ARRAYS, MOST_INPUTS, MOST_LOCAL_BYTES } from './control-block.ts';
import { listing } from './encode.ts';
import { Forms } from './forms.ts';
import { generate } from './generate.ts';
import { HeapMemory } from './heap-memory.ts';
import type { Plan } from './plan.ts';
import { run } from './run.ts';
import { space } from './space.ts';

export function openDevice(): Device {
  space();
  return {
    name: `WebAssembly SIMD on ${process.arch}`,
    localMemory: MOST_LOCAL_BYTES,
    allocate: (element, length) => new HeapMemory(element, length),
    load(compiled) {
      const { program, bands } = compiled;
      if (bands.length > MOST_INPUTS || program.arrays.some(({ slot }) => slot >= MOST_ARRAYS)) {
        throw new RangeError(
          `a kernel may have up to ${MOST_INPUTS - 3} arguments and ${MOST_ARRAYS} arrays`,
        );
      }
      const forms = new Forms(program);
      return {
        run: (launch) => run(compiled, forms.forRows(launch.extent[0]), launch),
        explain: () => explain(program, forms.widest),
      };
    },
  };
}

function explain(program: Program, chosen: Plan): string {
  const { strips, whyScalar, obstacles, costs, phases } = chosen;
  const notes = [
    whyScalar
      ? `Not vectorised: ${whyScalar}.`
      : `Vectorised: ${strips[0].width} work-items run side by side.`,
    ...(costs ? ['Scalar code takes over while most lanes idle.'] : []),
    ...(contains(program.main, synchronises) && !phases
      ? ['Sub-groups suspend and resume, as they must for named barriers or a barrier that some may skip.']
      : []),
    ...new Set(obstacles.map(({ site, text }) => `${lineOf(site)}: ${text}.`)),
  ];
  return `${notes.map((note) => `;; ${note}\n`).join('')}${listing(generate(program, chosen).module)}\n`;
}
