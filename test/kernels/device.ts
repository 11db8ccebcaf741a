// The queue of every kernel test, on the device that TSMPI_DEVICE names.
//
// If TSMPI_OBSERVER is the path of a module, its default export is called with each program that a test compiles, so
// that another back end can translate them all without its hardware.
import { pathToFileURL } from 'node:url';
import { createQueue, Queue } from '../../index.ts';
import { Compiler } from '../../kernels/queue/variants.ts';
import { openDevice } from '../../kernels/wasm/device.ts';

async function observedQueue(path) {
  const { default: observe } = await import(pathToFileURL(path).href);
  const wasm = openDevice();
  const device = { ...wasm, load: (compiled) => (observe(compiled), wasm.load(compiled)) };
  return new Queue('wasm', device, new Compiler(device));
}

const observer = process.env.TSMPI_OBSERVER;
export const queue = await (observer ? observedQueue(observer) : createQueue());
export const onWasm = queue.device.kind === 'wasm';
