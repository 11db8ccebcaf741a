// Jobs across test hosts that are reached by ssh, and the errors of starting one.
import { mkdirSync } from 'node:fs';
import t from 'tap';
import { ROOT, shell, sortedLines } from '../support/launch.ts';
import { CHECK_ALL, FAIL, PASSED, PI, TOUR } from './programs/names.ts';
import { hostsFor } from './testbed/for-test.ts';
import { whyNoHosts } from './testbed/hosts.ts';

await t.test('over ssh', { skip: whyNoHosts() }, async (t) => {
  const testbed = await hostsFor(t, 3);

  await t.test('the built-in programs', async (t) => {
    const programs = [
      [['pi'], PI],
      [['reduction', '--length', 65536], /./],
      [['named-barrier'], /./],
      [['kmeans', '--points', 3000, '-k', 3], /./],
      [['tryall'], /./],
      [['nas-ep', '--class', 'S'], /./],
      [['nas-is', '--class', 'S'], /./],
    ] as const;
    for (const [command, stdout] of programs) {
      t.match(await testbed.launch(['--host', 'h1:1,h2:2', ...command]), { status: 0, stdout }, command[0]);
    }
  });

  await t.test('the communicator suite, with ranks dealt out unevenly', async (t) => {
    const placement = ['--host', 'h2:2,h1:2,h3:1', '--map-by', 'node'];
    t.match(await testbed.launch([...placement, ...CHECK_ALL], { timeoutMs: 200_000 }), PASSED);
  });

  await t.test('a hostfile, with no rank beside the launcher and shared memory within a host', async (t) => {
    const hostfile = testbed.write('hostfile', 'root@h3 slots=2', 'h2:1');
    const { stdout, stderr } = await testbed.launch(['-f', hostfile, '--log-level', 'info', TOUR]);
    t.equal(stdout, 'h3 h3 h2 sum 6\n');
    const lanes = sortedLines(stderr).map((line) => JSON.parse(line));
    t.same(lanes.flatMap(({ rank, lane }) => (lane ? `${rank} ${lane}` : [])).sort(), [
      '0 shared-memory',
      '1 shared-memory',
      '2 zmq',
    ]);
  });

  await t.test('arguments, paths, variables and input arrive as typed', async (t) => {
    const words = ['a  b', '$HOME', '`id`', "it's", '"', '*', '', 'x;y', 'two\nlines', '\\', 'ü'];
    const folder = `${testbed.folder}/a 'folder' $x`;
    mkdirSync(folder);
    const print = shell('printf "[%s]" "$@" "$SET" "$PASSED" "$LOCAL" "$(pwd)" "$(cat)" "$(hostname)"');
    const options = ['--host', 'h2', '-wdir', folder, '-x', `SET=${words.join()}`, '-x', 'PASSED'];
    const { stdout } = await testbed.launch([...options, ...print, 'sh', ...words], {
      env: { PASSED: '$(id)', LOCAL: 'stays' },
      input: 'typed',
    });
    const expected = [...words, words.join(), '$(id)', '', folder, 'typed', 'h2'];
    t.equal(stdout, expected.map((word) => `[${word}]`).join(''));
  });

  await t.test("a rank's variables, and output in bulk", async (t) => {
    const print = shell('echo $TSMPI_RANK $(hostname) $TSMPI_LOCAL_RANK $TSMPI_LOCAL_SIZE; seq 500000 >&2');
    const { stdout, stderr } = await testbed.launch(['--host', 'h2:2,h3:1', '--map-by', 'node', ...print]);
    t.same(sortedLines(stdout), ['0 h2 0 2', '1 h3 0 1', '2 h2 1 2']);
    t.equal(stderr.length, 3 * 3_388_895);
  });

  await t.test("a remote rank's failure", async (t) => {
    const fail = (how) => testbed.launch(['--host', 'h1,h2', FAIL, how]);
    t.same(await fail('exit-3'), {
      status: 3,
      stdout: 'last words\n',
      stderr: 'tsmpirun: rank 1 on h2 exited with status 3\n',
    });
    t.match(await fail('exit-0'), { status: 1, stderr: /rank 0 on h1 waits in recv.* for rank 1/ });
  });

  /** Runs a job on h2 and h3 while a folder is replaced on h3. */
  async function withMount(mount, path, args) {
    await testbed.sh('h3', `mount ${mount} '${path}'`);
    const outcome = await testbed.launch(['--host', 'h2,h3', ...args]);
    await testbed.sh('h3', `umount -l '${path}'`);
    return outcome;
  }

  await t.test('a host that lacks something is named', async (t) => {
    t.match(await withMount('-t tmpfs empty', `${ROOT}test`, [TOUR]), {
      status: 127,
      stderr: /^tsmpirun: program \S+tour.ts not found on h3 .*\n$/,
    });
    t.match(await withMount('-t tmpfs empty', `${ROOT}dist`, ['pi']), {
      status: 1,
      stderr: /^tsmpirun: cannot start an agent on h3: tsmpi was not found .*\n$/,
    });
    const older = testbed.write('package.json', '{ "type": "module", "version": "0.0.1" }');
    t.match(await withMount(`--bind '${older}'`, `${ROOT}package.json`, ['pi']), {
      status: 1,
      stderr: /^tsmpirun: version mismatch: h3 has tsmpi 0\.0\.1, and the launcher \d.*\n$/,
    });
  });

  await t.test('a host without Node', async (t) => {
    const hide = `for node in '${process.execPath}' /usr/local/bin/node /usr/bin/node; do
      [ ! -x "$node" ] || mount --bind /dev/null "$node"; done`;
    await testbed.sh('h3', hide);
    t.match(await testbed.launch(['--host', 'h2,h3', 'pi']), {
      status: 1,
      stderr: /^tsmpirun: cannot start an agent on h3: Node was not found .*\n$/,
    });
  });

  await t.test('a host that cannot be reached', async (t) => {
    await testbed.sh('h3', 'ip link set eth0 down');
    await testbed.sh('h1', 'ip neighbour flush all');
    t.match(await testbed.launch(['--host', 'h2,h3', 'pi']), {
      status: 1,
      stderr: /^tsmpirun: cannot start an agent on h3: .*(No route to host|timed out)\n$/,
    });
    t.match(await testbed.launch(['--host', 'h2,h9', 'pi']), { status: 1, stderr: /on h9: .*not resolve/ });
  });
});
