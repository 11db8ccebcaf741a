// The programs compare their results with the published ones, and so do these tests where one is printed.
import t from 'tap';
import { launch } from '../support/launch.ts';

for (const [ranks, name, sx, sy] of [
  [1, 'S', -3.24783465203474e3, -6.958407078382297e3],
  [3, 'W', -2.863319731645753e3, -6.320053679109499e3],
  [4, 'S', -3.24783465203474e3, -6.958407078382297e3],
]) {
  await t.test(`class ${name} verifies on ${ranks} ranks`, async (t) => {
    const ep = await launch(['-n', ranks, 'nas-ep', '--class', name]);
    const is = await launch(['-n', ranks, 'nas-is', '--class', name]);
    for (const outcome of [ep, is]) t.match(outcome, { status: 0, stdout: /verification SUCCESSFUL\n$/ });
    const [, x, y] = /sx = (.*)\nsy = (.*)/.exec(ep.stdout);
    t.ok(Math.abs(x / sx - 1) < 1e-8 && Math.abs(y / sy - 1) < 1e-8);
  });
}

await t.test('an unknown class is a usage error', async (t) => {
  t.match(await launch(['-n', 2, 'nas-is', '--class', 'Z']), { status: 2, stderr: /"S", "W"/ });
});
