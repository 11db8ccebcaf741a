// The program's own WebAssembly, after a kernel has been compiled.
import { createQueue, kernel } from 'tsmpi';

const HEADER = [0, 97, 115, 109, 1, 0, 0, 0];
/** One page of memory, and a function `f` that loads from the address that it is given. */
const LOADS = [
  [1, 6, 1, 96, 1, 127, 1, 127],
  [3, 2, 1, 0],
  [5, 3, 1, 0, 1],
  [7, 5, 1, 1, 102, 0, 0],
  [10, 9, 1, 7, 0, 32, 0, 40, 0, 0, 11],
].flat();
const WIDE_MEMORY = [5, 3, 1, 4, 1];

const queue = await createQueue({ device: 'wasm' });
await queue.reduce(
  1,
  'sum',
  kernel(() => 1),
);

const { instance } = await WebAssembly.instantiate(Uint8Array.of(...HEADER, ...LOADS));
try {
  instance.exports.f(65536);
} catch (error) {
  console.log(error.message);
}
console.log(WebAssembly.validate(Uint8Array.of(...HEADER, ...WIDE_MEMORY)));
