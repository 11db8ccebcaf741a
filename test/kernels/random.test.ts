import t from 'tap';
import { queue } from './device.ts';
import { trial } from './fuzz/trial.ts';

await t.test('random kernels agree with plain JavaScript, bit for bit', async (t) => {
  const verdicts = new Set();
  for (let seed = 0; seed < 400; seed++) verdicts.add(await trial(queue, seed));
  t.same(verdicts, new Set(['agreed', 'both failed']));
});
