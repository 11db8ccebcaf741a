import t from 'tap';
import { launch } from '../support/launch.ts';

const PROPERTIES = 'test/sort/programs/properties.ts';

for (const [ranks, rounds, most, ...options] of [
  [1, 66, 3000],
  [2, 66, 3000],
  [3, 33, 1000, '--transport', 'zmq'],
  [7, 22, 200],
  // Buckets that span ranks, and some that are larger than a block.
  [2, 22, 90_000],
]) {
  await t.test(`agrees with a sequential sort on ${ranks} ranks of up to ${most} elements`, async (t) => {
    const outcome = await launch(['-n', ranks, ...options, PROPERTIES, ranks + most, rounds, most]);
    t.same(outcome, { status: 0, stdout: 'ok\n', stderr: '' });
  });
}

for (const [mistake, message] of Object.entries({
  types: /rank 0 called sort of Int32Array, but rank 2 called sort of Float32Array/,
  values:
    /rank 0 called sortByKey of Int32Array and Uint8Array, but rank 1 called sortByKey of Int32Array and Array/,
  compare: /rank 0 called sort of Array, but rank 1 called sort of Array with compare/,
  lengths: /3 keys but 2 values/,
  notAnArray: /data must be a typed array or an array, not string/,
  unordered: /without a compare function; found object/,
  inconsistent: /compare is not a consistent order/,
})) {
  await t.test(`reports the mistake: ${mistake}`, async (t) => {
    t.match(await launch(['-n', 3, 'test/sort/programs/mistakes.ts', mistake]), {
      status: 1,
      stderr: message,
    });
  });
}
