// Holds a kernel to what its own function computes when JavaScript calls it for each work-item in turn.
import { kernel } from '../../index.ts';
import { queue } from './device.ts';

export function series(Type, length, element) {
  return Type.from({ length }, (_, at) => element(at));
}

/** Where two arrays first differ, telling −0 from 0. */
export function difference(actual, expected) {
  const at = expected.findIndex((value, index) => !Object.is(value, actual[index]));
  return at < 0 ? undefined : `element ${at} is ${actual[at]}, not ${expected[at]}`;
}

/** The first difference between the arrays that the device and JavaScript leave. */
export async function disagreement(range, fn, args, options) {
  const [nx, ny = 1, nz = 1] = [range].flat();
  const copies = args.map((arg) => arg.slice?.() ?? arg);
  const globalSize = nx * ny * nz;
  for (let globalId = 0; globalId < globalSize; globalId++) {
    const [x, y, z] = [globalId % nx, Math.floor(globalId / nx) % ny, Math.floor(globalId / nx / ny)];
    fn({ globalId, globalSize, x, y, z }, ...copies);
  }
  await queue.parallelFor(range, kernel(fn, options), ...args);
  return args.map((arg, at) => arg.length && difference(arg, copies[at])).find(Boolean);
}

export async function agrees(t, name, ...launch) {
  t.equal(await disagreement(...launch), undefined, name);
}

/** The message with which a launch rejects. */
export function refusal(launched) {
  return launched.then(
    () => 'nothing was refused',
    (error) => error.message,
  );
}
