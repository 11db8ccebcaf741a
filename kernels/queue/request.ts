// Checks the arguments of a launch, and describes them for the compiler and the device.
import { inspect } from 'node:util';
import type { NumberArray } from '../../system/typed-array.ts';
import type { Device, Launch } from '../device.ts';
import { elementOf } from '../elements.ts';
import { LocalArray, type Kernel, type ReduceOp } from '../kernel.ts';
import type { Parameter, Signature } from '../language/signature.ts';
import { DeviceBuffer } from './buffer.ts';
import type { Geometry } from './range.ts';

/** Rows of fewer work-items than this would leave most lanes idle. */
const SHORT_ROW = 8;
/** An index must fit 32 bits, and so must an address on the CPU. */
const MOST_BYTES = 2 ** 32 - 1;

const NUMBER: Parameter = { kind: 'number' };
const BOOLEAN: Parameter = { kind: 'boolean' };

export interface Request extends Pick<Launch, 'inputs' | 'arrays'> {
  readonly geometry: Geometry;
  /** Whether arrays overlap is left open, since it matters only for those that the kernel writes. */
  readonly signature: Signature;
}

export function requestOf(
  device: Device,
  geometry: Geometry,
  { precision }: Kernel,
  reduction: ReduceOp | undefined,
  args: unknown[],
): Request {
  const { global, local } = geometry;
  const inputs = [global[0], global[1], global[2]];
  const arrays: Launch['arrays'] = [];
  let localBytes = 0;
  const parameters = args.map((arg, at): Parameter => {
    if (typeof arg === 'number' || typeof arg === 'boolean') {
      inputs.push(Number(arg));
      return typeof arg === 'number' ? NUMBER : BOOLEAN;
    }
    if (arg instanceof LocalArray) {
      if (!local)
        throw new TypeError(`argument ${at + 1} is local memory, which needs a range of { global, local }`);
      inputs.push(arg.length);
      localBytes += arg.length * arg.element.bytes;
      return { kind: 'local', element: arg.element, length: arg.length };
    }
    const opened = arg instanceof DeviceBuffer ? DeviceBuffer.open(arg, device) : undefined;
    const element = opened?.element ?? elementOf(arg);
    if (!element) {
      throw new TypeError(
        `argument ${at + 1} must be a number, a typed array of numbers, local() or a buffer, not ${inspect(arg, { depth: 0, maxArrayLength: 3, maxStringLength: 40 })}`,
      );
    }
    const { length } = arg as NumberArray;
    if (length * element.bytes > MOST_BYTES)
      throw new RangeError(`argument ${at + 1} is too large: a launch's arrays may hold up to 4 GiB`);
    inputs.push(length);
    arrays.push(opened?.memory ?? (arg as NumberArray));
    return { kind: 'global', element };
  });
  if (localBytes > device.localMemory) {
    throw new RangeError(
      `the launch asks for ${localBytes} bytes of local memory, and this device has ${device.localMemory}`,
    );
  }
  const dimensions = global[2] > 1 ? 3 : global[1] > 1 ? 2 : 1;
  const shortRows = dimensions > 1 && global[0] < SHORT_ROW;
  const signature = { precision, parameters, dimensions, local, shortRows, aliased: false, reduction };
  return { geometry, inputs, arrays, signature };
}

export function sameSignature(a: Signature, b: Signature): boolean {
  if (a.dimensions !== b.dimensions || a.reduction !== b.reduction || a.shortRows !== b.shortRows)
    return false;
  if (a.local && b.local ? a.local.some((side, axis) => side !== b.local![axis]) : a.local !== b.local)
    return false;
  if (a.parameters.length !== b.parameters.length) return false;
  for (let at = 0; at < a.parameters.length; at++)
    if (!sameParameter(a.parameters[at], b.parameters[at])) return false;
  return true;
}

function sameParameter(a: Parameter, b: Parameter): boolean {
  if (a.kind === 'local') return b.kind === 'local' && a.element === b.element && a.length === b.length;
  return a.kind === 'global' ? b.kind === 'global' && a.element === b.element : a === b;
}

/** Whether an array in one of the `written` slots overlaps another. */
export function anyOverlap(arrays: Launch['arrays'], written: number[]): boolean {
  for (let each = 0; each < written.length; each++) {
    const slot = written[each];
    for (let at = 0; at < arrays.length; at++)
      if (at !== slot && overlap(arrays[slot], arrays[at])) return true;
  }
  return false;
}

function overlap(a: Launch['arrays'][number], b: Launch['arrays'][number]): boolean {
  if (!ArrayBuffer.isView(a) || !ArrayBuffer.isView(b)) return a === b;
  return (
    a.buffer === b.buffer &&
    a.byteOffset < b.byteOffset + b.byteLength &&
    b.byteOffset < a.byteOffset + a.byteLength
  );
}
