// Checks the PTX of a test's kernels without a GPU, with the CUDA toolkit's assembler.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import t from 'tap';
import { ENTRY, generate } from '../../kernels/cuda/ptx/generate.ts';

export const noAssembler = !!spawnSync('ptxas', ['--version']).error && 'ptxas is not on the PATH';

/** What the assembler has to say against the modules, which it gets as one since it is slow to start. */
function complaintsAbout(modules) {
  const entries = modules.map((ptx, at) =>
    ptx.slice(at === 0 ? 0 : ptx.indexOf('.visible')).replace(`.entry ${ENTRY}`, `.entry kernel${at}`),
  );
  const folder = mkdtempSync(join(tmpdir(), 'tsmpi-ptx-'));
  writeFileSync(join(folder, 'all.ptx'), entries.join('\n'));
  const { status, stderr } = spawnSync('ptxas', ['-O0', '-arch=sm_80', 'all.ptx'], {
    cwd: folder,
    encoding: 'utf8',
  });
  if (status !== 0 || stderr) return `ptxas exits with ${status} in ${folder}:\n${stderr}`;
  rmSync(folder, { recursive: true });
  return undefined;
}

/** The same device, whose programs must all assemble by the end of the test file. */
export function alsoAssembling(device) {
  if (noAssembler) return device;
  const modules = new Set();
  t.teardown(() => {
    const complaints = modules.size > 0 && complaintsAbout([...modules]);
    if (complaints) throw new Error(complaints);
  });
  return { ...device, load: (compiled) => (modules.add(generate(compiled).ptx), device.load(compiled)) };
}
