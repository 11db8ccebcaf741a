// The queue of every kernel test, on the device that TSMPI_DEVICE names.
//
// Where that is not a GPU, each program that a test compiles is also translated for one, and assembled.
import { createQueue, Queue } from '../../index.ts';
import { Compiler } from '../../kernels/queue/variants.ts';
import { openDevice } from '../../kernels/wasm/device.ts';
import { alsoAssembling } from '../cuda/assemble.ts';

function assemblingQueue() {
  const device = alsoAssembling(openDevice());
  return new Queue('wasm', device, new Compiler(device));
}

export const onWasm = process.env.TSMPI_DEVICE !== 'cuda';
export const queue = onWasm ? assemblingQueue() : await createQueue();
