// Opens reports in headless Chromium, and uses them by a script that is added to a copy of the page.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import t from 'tap';
import { report } from '../../launcher/trace/report.ts';
import { launch, run } from '../support/launch.ts';

const chromium = ['chromium', 'chromium-browser', 'google-chrome'].find(
  (name) => !spawnSync(name, ['--version']).error,
);
const skip = chromium ? false : 'Chromium is not installed';

/** Runs in the page. */
function inspect() {
  const canvas = document.getElementById('timeline');
  const { left, top, width } = canvas.getBoundingClientRect();
  const fire = (type, x) =>
    canvas.dispatchEvent(new MouseEvent(type, { clientX: left + x, clientY: top + 25 }));
  const pixels = new Uint32Array(
    canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.buffer,
  );
  const cells = (id) =>
    [...document.querySelectorAll(`#${id} tr`)]
      .slice(1)
      .map((row) => [...row.cells].map((cell) => cell.textContent));
  const views = [canvas.dataset.view];
  fire('pointermove', width / 2);
  const pointed = document.getElementById('pointed').textContent;
  fire('pointerdown', width / 2);
  fire('pointerup', width * 0.75);
  views.push(canvas.dataset.view);
  fire('dblclick', width / 2);
  views.push(canvas.dataset.view);
  return {
    title: document.querySelector('h1').textContent,
    facts: [...document.querySelectorAll('dd')].map(({ textContent }) => textContent),
    blame: cells('blame'),
    calls: cells('calls'),
    ranks: cells('ranks'),
    traffic: [...document.querySelectorAll('.matrix span')].map(({ title }) => title),
    hasComputing: pixels.includes(0xffcde3cf),
    hasCall: pixels.includes(0xff2b65e0),
    fetched: performance.getEntriesByType('resource').length,
    strangers: document.querySelectorAll('img, script').length - 2,
    views: views.map((view) => view.split(' ').map(Number)),
    pointed,
  };
}

async function open(folder, page) {
  const probe = `<script>document.title = 'FOUND' + encodeURIComponent(JSON.stringify((${inspect.toString()})()))</script>`;
  writeFileSync(`${folder}/probed.html`, page + probe);
  const flags = [
    '--headless --disable-gpu --no-first-run --window-size=1200,900 --dump-dom',
    '--disable-background-networking --disable-component-update --disable-sync --disable-quic',
    // As root, Chromium starts in no other way.
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
  ].join(' ');
  const offline = '--host-resolver-rules=MAP * ~NOTFOUND';
  const { stdout } = await run([
    chromium,
    ...flags.split(' '),
    offline,
    `--user-data-dir=${folder}/profile`,
    `${folder}/probed.html`,
  ]);
  return JSON.parse(decodeURIComponent(/<title>FOUND(.*?)</.exec(stdout)[1]));
}

await t.test('the report of a job', { skip }, async (t) => {
  const folder = t.testdir();
  await launch([
    '-n',
    4,
    '--sim-hosts',
    2,
    '--trace',
    `${folder}/report.html`,
    'test/trace/programs/uneven.ts',
  ]);
  const page = await open(folder, readFileSync(`${folder}/report.html`, 'utf8'));
  t.match(page, { title: 'test/trace/programs/uneven.ts', hasComputing: true, hasCall: true, fetched: 0 });
  t.equal(page.facts[0], '4 ranks on 2 hosts');
  t.equal(page.blame[0][0], 'rank 2 on host1');
  t.match(Object.fromEntries(page.calls), { allreduce: '20', sendrecv: '20', barrier: '4', gather: '4' });
  t.equal(page.traffic.length, 16);
  t.match(page.traffic[3 * 4], '3 to 0: 500 kB');
  t.match(page.pointed, /^Rank 0 on host0 at /);
  const [whole, zoomed, reset] = page.views;
  t.ok(zoomed[0] > whole[0] && zoomed[1] < whole[1], 'dragging zooms in');
  t.same(reset, whole);
});

await t.test('names stay text', { skip }, async (t) => {
  const name = `</script><img src=x>"'&amp;<!--$&`;
  const spans = [{ name, kind: 'call', start: 0, end: 1, detail: name }];
  const totals = new Map([[name, { count: 1, seconds: 1, longest: 1 }]]);
  const rank = {
    host: name,
    program: name,
    start: 0,
    end: 1,
    spans,
    waits: [[0, 1, 1]],
    totals,
    traffic: new Map(),
  };
  const page = await open(
    t.testdir(),
    report({ ranks: [rank], messages: [], seconds: 1 }, name, { Failed: name }),
  );
  t.same(
    [page.title, page.facts[0], page.calls[0][0], page.ranks[0][1], page.ranks[0][2]],
    Array(5).fill(name),
  );
  t.ok(page.pointed.includes(name));
  t.equal(page.strangers, 0);
});
