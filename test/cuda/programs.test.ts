import t from 'tap';
import { launch } from '../support/launch.ts';
import { skip } from './gpu.ts';

await t.test('without a driver or a device, a job fails and says which is missing', async (t) => {
  const { status, stdout, stderr } = await launch(['-n', 1, '--device', 'cuda', 'pi'], {
    env: { CUDA_VISIBLE_DEVICES: '' },
  });
  t.not(status, 0);
  t.match(stderr, String(skip).startsWith('no NVIDIA driver') ? 'no NVIDIA driver' : 'no CUDA device');
  t.notMatch(stdout, 'pi =');
});

const PROGRAMS = {
  'pi --steps 3e9': /GPU \d.*pi = 3\.14159265358979/s,
  'reduction --length 5000003': /GPU \d.*(passed.*){7}/s,
  'named-barrier': /GPU \d.*(passed.*){6}/s,
  'nas-ep': /GPU \d.*SUCCESSFUL/s,
  'nas-is': /SUCCESSFUL/,
  'test/programs/programs/clusterings.ts': /ok/,
};

for (const ranks of [1, 2]) {
  const onDevice = (device, command) => launch(['-n', ranks, '--device', device, ...command.split(' ')]);
  for (const [command, stdout] of Object.entries(PROGRAMS)) {
    await t.test(`${command} on ${ranks} ranks`, { skip }, async (t) => {
      t.match(await onDevice('cuda', command), { status: 0, stdout });
    });
  }
  for (const options of ['--precision f32 -k 20', '-k 100']) {
    await t.test(`kmeans ${options} on ${ranks} ranks finds what the CPU does`, { skip }, async (t) => {
      const outcomes = await Promise.all(
        ['cuda', 'wasm'].map((device) =>
          onDevice(device, `kmeans --points 200000 --max-iterations 15 --json ${options}`),
        ),
      );
      t.match(outcomes, [{ status: 0 }, { status: 0 }]);
      const [actual, expected] = outcomes.map(({ stdout }) => JSON.parse(stdout));
      t.same(actual.sizes, expected.sizes);
      t.ok(Math.abs(actual.inertia / expected.inertia - 1) < 1e-9);
    });
  }
}
