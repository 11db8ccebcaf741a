// The WebAssembly SIMD back end.
import type { Device } from '../device.ts';
import { lineOf } from '../language/errors.ts';
import type { Program } from '../language/ir.ts';
import { MOST_ARRAYS, MOST_INPUTS } from './control-block.ts';
import { listing } from './encode.ts';
import { generate } from './generate.ts';
import { HeapMemory } from './heap-memory.ts';
import { Instance } from './instance.ts';
import type { Plan } from './plan.ts';
import { run } from './run.ts';

export function openDevice(): Device {
  return {
    name: `WebAssembly SIMD on ${process.arch}`,
    localMemory: 16 << 20,
    allocate: (element, length) => new HeapMemory(element, length),
    load(compiled) {
      const { program, bands } = compiled;
      if (bands.length > MOST_INPUTS || program.arrays.some(({ slot }) => slot >= MOST_ARRAYS)) {
        throw new RangeError(
          `a kernel may have up to ${MOST_INPUTS - 3} arguments and ${MOST_ARRAYS} arrays`,
        );
      }
      const instance = new Instance(program);
      return {
        run: (launch) => run(compiled, instance, launch),
        explain: () => explain(program, instance.plan),
      };
    },
  };
}

function explain(program: Program, plan: Plan): string {
  const { strips, whyScalar, obstacles } = plan;
  const notes = [
    whyScalar
      ? `Not vectorised: ${whyScalar}.`
      : `Vectorised: ${strips[0].width} work-items run side by side.`,
    ...new Set(obstacles.map(({ site, text }) => `${lineOf(site)}: ${text}.`)),
  ];
  return `${notes.map((note) => `;; ${note}\n`).join('')}${listing(generate(program, plan).module)}\n`;
}
