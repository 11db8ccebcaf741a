// The compiled forms of each kernel on one device, and the choice among them for a launch.
import { compiling } from '../compiling.ts';
import type { Device, DeviceMemory, Executable, Launch } from '../device.ts';
import type { Kernel, ReduceOp } from '../kernel.ts';
import { inBand } from '../language/bands.ts';
import { compile, type Compiled } from '../language/compile.ts';
import { volumeOf, type Triple } from '../language/ir.ts';
import type { Signature } from '../language/signature.ts';
import { readSource, type Source } from '../language/source.ts';
import type { Geometry } from './range.ts';
import { anyOverlap, requestOf, sameSignature, type Request } from './request.ts';

/** After so many compilations for the values of one input, the next allows for nearly any. */
const MOST_MISSES = 6;
/** Beyond this many forms of a kernel, the one that has gone unused for longest is dropped. */
const MOST_VARIANTS = 64;

interface Variant {
  readonly signature: Signature;
  readonly compiled: Compiled;
  readonly executable: Executable;
  /** The slots of the arrays that it writes. */
  readonly written: number[];
  readonly tables: DeviceMemory[];
}

interface Known {
  /** Most recently used first. */
  readonly list: Variant[];
  readonly misses: number[];
  pins: number;
}

/** A kernel's outer names are read once, for all devices. */
const sources = new WeakMap<Kernel, Source>();

function isAlike(variant: Variant, { signature, arrays }: Request): boolean {
  return (
    sameSignature(variant.signature, signature) &&
    variant.signature.aliased === anyOverlap(arrays, variant.written)
  );
}

function serves(variant: Variant, request: Request): boolean {
  const { bands } = variant.compiled;
  for (let at = 0; at < bands.length; at++) if (!inBand(bands[at], request.inputs[at])) return false;
  return isAlike(variant, request);
}

export class Compiler {
  private readonly device: Device;
  private readonly variants = new WeakMap<Kernel, Known>();

  constructor(device: Device) {
    this.device = device;
  }

  /** The code for a launch, and the launch as the device takes it. */
  prepare(
    geometry: Geometry,
    kernel: Kernel,
    op: ReduceOp | undefined,
    args: unknown[],
  ): [Executable, Launch] {
    const request = requestOf(this.device, geometry, kernel, op, args);
    const known = this.variants.get(kernel)?.list[0];
    const { executable, compiled, tables } =
      known && serves(known, request) ? known : this.variantFor(kernel, request);
    const { local, flat } = compiled.program;
    const { global } = request.geometry;
    const items: Triple = flat ? [volumeOf(global), 1, 1] : global;
    const extent = local ? (items.map((side, axis) => Math.ceil(side / local[axis])) as Triple) : items;
    return [
      executable,
      {
        extent,
        inputs: request.inputs,
        arrays: tables.length > 0 ? [...request.arrays, ...tables] : request.arrays,
      },
    ];
  }

  private variantFor(kernel: Kernel, request: Request): Variant {
    let known = this.variants.get(kernel);
    if (!known) this.variants.set(kernel, (known = { list: [], misses: [], pins: 0 }));
    const { list } = known;
    const found = list.findIndex((variant) => serves(variant, request));
    if (found > 0) list.unshift(...list.splice(found, 1));
    return found >= 0 ? list[0] : compiling(() => this.addVariant(kernel, known, request));
  }

  private addVariant(kernel: Kernel, known: Known, request: Request): Variant {
    const { signature, inputs, arrays } = request;
    const { list, misses } = known;
    list
      .find((variant) => isAlike(variant, request))
      ?.compiled.bands.forEach((band, at) => {
        if (!inBand(band, inputs[at])) misses[at] = (misses[at] ?? 0) + 1;
      });
    const unsettled = new Set([...inputs.keys()].filter((at) => misses[at] >= MOST_MISSES));
    if (!sources.has(kernel)) sources.set(kernel, readSource(kernel.fn, kernel.uses));
    const build = (own: Signature): Omit<Variant, 'executable' | 'tables'> => {
      const compiled = compile(sources.get(kernel)!, own, inputs, {
        mayPin: known.pins < 2 * MOST_MISSES,
        unsettled,
      });
      const written = compiled.program.arrays
        .filter((array) => array.written && array.slot >= 0)
        .map(({ slot }) => slot);
      return { signature: own, compiled, written };
    };
    let built = build(signature);
    if (anyOverlap(arrays, built.written)) built = build({ ...signature, aliased: true });
    if (built.compiled.pinned.size > 0) known.pins++;
    list.unshift({
      ...built,
      executable: this.device.load(built.compiled),
      tables: this.upload(built.compiled),
    });
    list.splice(MOST_VARIANTS);
    return list[0];
  }

  private upload({ program }: Compiled): DeviceMemory[] {
    return program.arrays.flatMap(({ table, element }) => {
      if (!table) return [];
      const memory = this.device.allocate(element, table.length);
      memory.write(table, 0);
      return [memory];
    });
  }
}
