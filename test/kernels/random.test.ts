import t from 'tap';
import { ROOT, run } from '../support/launch.ts';
import { onWasm, queue } from './device.ts';
import { trial } from './fuzz/trial.ts';

await t.test('random kernels agree with plain JavaScript, bit for bit', async (t) => {
  const verdicts = new Set();
  for (let seed = 0; seed < 400; seed++) verdicts.add(await trial(queue, seed));
  t.same(verdicts, new Set(['agreed', 'both failed']));
});

await t.test(
  'so do they without koffi, when arrays are copied',
  { skip: !onWasm && 'CUDA needs koffi' },
  async (t) => {
    const script = ['-r', './programs/no-koffi.cjs', '--import', 'tsx', 'fuzz/main.ts', '400', '80'];
    t.match(await run([process.execPath, ...script], { cwd: `${ROOT}test/kernels` }), {
      status: 0,
      stdout: /differed: 0/,
    });
  },
);
