// The package as users get it: from a git URL and from `npm pack`, installed outside the checkout.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import t from 'tap';
import { ROOT, run } from '../support/launch.ts';

const PI = /3\.14159265\d+$/m;
const EXAMPLE = `import { init, createQueue, kernel } from 'tsmpi';

const slice = kernel((item, first: number, dx: number) => {
  const x = (first + item.globalId + 0.5) * dx;
  return 4 / (1 + x * x);
});

const steps = 1e9;
const world = await init();
const queue = await createQueue();
const { start, count } = world.block(steps);
const part = await queue.reduce(count, 'sum', slice, start, 1 / steps);
const pi = await world.allreduce(part / steps, 'sum');
if (world.rank === 0) console.log(pi);
`;

const folder = mkdtempSync(join(tmpdir(), 'tsmpi-package-'));
t.teardown(() => rmSync(folder, { recursive: true }));

/** npm may need the certificates that `run` leaves out for speed. */
async function succeed(cwd, ...command) {
  const certificates = `NODE_EXTRA_CA_CERTS=${process.env.NODE_EXTRA_CA_CERTS ?? ''}`;
  const outcome = await run(['env', certificates, ...command], { cwd, timeoutMs: 200_000 });
  if (outcome.status) throw new Error(`${command.join(' ')} failed: ${outcome.stdout}${outcome.stderr}`);
  return outcome.stdout;
}

/** A repository of the working tree. Building there leaves dist/ alone, which other tests are using. */
async function createRepository() {
  const repository = join(folder, 'repository');
  const files = await succeed(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of files.split('\0').filter((name) => name && existsSync(ROOT + name))) {
    cpSync(ROOT + file, join(repository, file));
  }
  const git = 'git -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false';
  await succeed(repository, 'sh', '-c', `git init -q && git add . && ${git} commit -qm test`);
  return repository;
}

async function install(name, source) {
  const project = join(folder, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "private": true }');
  writeFileSync(join(project, 'pi.ts'), EXAMPLE);
  await succeed(project, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', source);
  return project;
}

async function testPrograms(t, project) {
  t.match(await succeed(project, 'node_modules/.bin/tsmpirun', '-n', '4', 'pi'), PI);
  t.match(await succeed(project, 'node_modules/.bin/tsmpirun', '-n', '2', 'pi.ts'), PI);
}

const skip = !existsSync(`${ROOT}.git`) && 'this is no git checkout';

await t.test('the package', { skip }, async (t) => {
  const repository = await createRepository();

  await t.test('from a git URL', async (t) => {
    await testPrograms(t, await install('from-git', `git+file://${repository}`));
  });

  await succeed(repository, 'ln', '-s', `${ROOT}node_modules`, '.');
  await succeed(repository, 'npm', 'pack');
  const tarball = join(
    repository,
    readdirSync(repository).find((name) => name.endsWith('.tgz'))!,
  );

  await t.test('from npm pack', async (t) => {
    const project = await install('from-tarball', tarball);
    await testPrograms(t, project);
    t.same(
      readdirSync(`${project}/node_modules/tsmpi`).filter((name) => /^(test|bench)$/.test(name)),
      [],
    );

    const mistake = "// @ts-expect-error\nawait queue.reduce(count, 'sum', slice, 'text', 1);";
    writeFileSync(join(project, 'typed.mts'), `${EXAMPLE}${mistake}\npi satisfies number;\n`);
    const tsc = `${ROOT}node_modules/typescript/bin/tsc`;
    const options = '--strict --noEmit --module nodenext --target es2022 typed.mts'.split(' ');
    t.match(await run([process.execPath, tsc, ...options], { cwd: project }), { status: 0, stdout: /^$/ });
  });

  await t.test('without its optional dependency', async (t) => {
    const project = join(folder, 'from-tarball');
    rmSync(`${project}/node_modules/koffi`, { recursive: true });
    await testPrograms(t, project);
    const failed = await run(['node_modules/.bin/tsmpirun', '-n', '2', 'sh', '-c', 'exit 3'], {
      cwd: project,
    });
    t.equal(failed.status, 3);
  });
});
