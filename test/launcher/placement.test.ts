// Which host each rank gets, from host lists, hostfiles and Slurm's variables.
import { writeFileSync } from 'node:fs';
import t from 'tap';
import { readHostfile, readHostLists } from '../../launcher/hosts/host-list.ts';
import { allocatedHosts } from '../../launcher/hosts/slurm.ts';
import { readRequest } from '../../launcher/options/request.ts';
import { placeRanks } from '../../launcher/placement.ts';
import { seeded } from '../support/random.ts';

async function place(options) {
  const { flags, programs } = await readRequest([...options.split(' '), 'program']);
  const slots = readHostLists(programs[0].hostLists).map(({ host, slots }) => ({ host, count: slots! }));
  const demands = programs.map(({ count }) => ({ count, slots }));
  return placeRanks(demands, flags).flat().join(' ');
}

await t.test('the mappings', async (t) => {
  const expected = {
    '--host a:2,b:2': 'a a b b',
    '-H b:2 -H a:2 -n 3': 'b b a',
    '-hosts b,a,b': 'b b a',
    '--host a:2,b:2 --map-by node': 'a b a b',
    '--host a:1,b:3 --map-by node': 'a b b b',
    '--host a:4,b:4 -N 1': 'a b',
    '--host a:4,b:4 --map-by ppr:2:node': 'a a b b',
    '-hosts a,b -ppn 2 -n 3': 'a a b',
    '--host a:2,b:1 -n 6': 'a a a a b b',
    '--host a:2,b:2 -n 1 first : -n 3': 'a a b b',
    '--host a:2,b:2 -n 1 first :': 'a a b b',
    '--host a:2,b:2 --map-by node -n 1 first : -n 3': 'a b a b',
  };
  for (const [options, hosts] of Object.entries(expected)) t.equal(await place(options), hosts, options);
});

await t.test('no host is oversubscribed while another has room', async (t) => {
  const random = seeded(7);
  const broken = Array.from({ length: 500 }, () => {
    const slots = ['a', 'b', 'c'].map((host) => ({ host, count: 1 + random.below(5) }));
    const counts = [1 + random.below(9), 1 + random.below(9)];
    const demands = counts.map((count) => ({ count, slots }));
    const hosts = placeRanks(demands, { 'map-by': random.pick(['slot', 'node']) }).flat();
    const spare = slots.map(({ host, count }) => count - hosts.filter((name) => name === host).length);
    const isFair = Math.min(...spare) >= 0 || Math.max(...spare) <= 0;
    return isFair && hosts.length === counts[0] + counts[1] ? [] : [{ slots, counts, hosts }];
  });
  t.same(broken.flat(), []);
});

await t.test('hostfiles', async (t) => {
  const path = `${t.testdir()}/hosts`;
  const read = (content) => {
    writeFileSync(path, content);
    return readHostfile(path).map(({ user, host, slots }) => `${user ?? ''}@${host}:${slots ?? 'cores'}`);
  };
  const text = '# cluster\n\nb slots=3 # fast\n  me@a:2\nb\tslots = 1 max_slots=9\nc';
  const saved = [
    text,
    text.replaceAll('\n', '\r\n'),
    `\ufeff${text}\n`,
    Buffer.from(`\ufeff${text}`, 'utf16le'),
  ];
  for (const content of saved) t.same(read(content), ['@b:4', 'me@a:2', '@c:1']);
  t.same(read('a\nb\n'), ['@a:cores', '@b:cores']);
  t.throws(() => read('a\nb slots=0'), /line 2: the slots of b must be a whole number above 0/);
  t.throws(() => read('a 4'), /line 1: expected slots=N/);
  t.throws(() => read('-v'), /'-v' is not a host/);
  t.throws(() => read('# nothing'), /names no host/);
  for (const flag of ['--hostfile', '-machinefile', '-f']) {
    t.equal((await readRequest([flag, path, 'program'])).flags.hostfile, path);
  }
});

await t.test("a Slurm allocation's slots", async (t) => {
  Object.assign(process.env, { SLURM_JOB_ID: '1', SLURM_JOB_NODELIST: 'n7', SLURM_TASKS_PER_NODE: '3(x1)' });
  t.same(allocatedHosts(), [{ host: 'n7', slots: 3 }]);
});
