// The recorder and the collector on a made-up clock.
import t from 'tap';
import { blame } from '../../launcher/trace/blame.ts';
import { Collector } from '../../launcher/trace/collector.ts';
import { Recorder } from '../../rank/trace/recorder.ts';
import { seeded } from '../support/random.ts';

/** Runs a script for each rank. `origins` are the ranks' clocks, and each rank has a host of its own. */
function record(scripts, records = 1000, origins = scripts.map(() => ({ monotonic: 0, wall: 0 }))) {
  const collector = new Collector(scripts.map((_, rank) => ({ host: `h${rank}`, program: 'p' })));
  scripts.forEach((script, rank) => {
    let now = 0;
    const post = (batch) => collector.add(rank, structuredClone(batch));
    const recorder = new Recorder(() => now, origins[rank], records, post);
    const pass = (seconds) => (now += seconds);
    const span = (name, kind, seconds) => {
      const begun = recorder.begin(name, kind, '');
      pass(seconds);
      recorder.end(begun);
    };
    script({ recorder, pass, span });
    recorder.finish(now);
  });
  return collector.finish(10);
}

const near = (t, value, expected, name) =>
  t.ok(Math.abs(value - expected) <= 1e-6 * expected, `${name}: ${value}`);

await t.test('a long run keeps exact totals in few records', async (t) => {
  const random = seeded(1);
  let waited = 0;
  const trace = record([
    ({ recorder, pass, span }) => {
      for (let step = 0; step < 300_000; step++) {
        const seconds = step === 200_000 ? 5 : 1e-5 * random.next();
        pass(1e-5);
        recorder.sent(0, step, 8);
        span('allreduce', 'call', seconds);
        waited += seconds;
      }
    },
  ]);
  const [{ spans, waits, totals, traffic }] = trace.ranks;
  t.ok(spans.length + waits.length < 10_000, `${spans.length} spans and ${waits.length} waits`);
  t.match(totals.get('allreduce'), { count: 300_000 });
  near(t, totals.get('allreduce').seconds, waited, 'time in the call');
  near(t, blame(trace.ranks).waited[0], waited, 'waiting');
  t.same(traffic.get(0), { messages: 300_000, bytes: 2_400_000 });
  t.equal(
    spans.filter(({ name, start, end }) => name === 'allreduce' && end - start > 4).length,
    1,
    'the long one',
  );
});

await t.test('waiting is charged to the ranks that compute', async (t) => {
  const arrivesAfter =
    (seconds) =>
    ({ pass, span }) => (pass(seconds), span('barrier', 'call', 6 - seconds));
  const { waited, caused, communication } = blame(record([1, 3, 5].map(arrivesAfter)).ranks);
  t.same([waited, caused, communication], [[5, 3, 1], [0, 1, 5], 3]);
});

await t.test('a kernel inside an open call is not waiting', async (t) => {
  const script = ({ recorder, pass, span }) => {
    const call = recorder.begin('recv', 'call', '');
    span('kernel', 'work', 2);
    pass(1);
    recorder.end(call);
  };
  t.same(blame(record([script]).ranks).waited, [1]);
});

await t.test('a call that never returned lasts to the end', async (t) => {
  const [{ spans, waits }] = record([
    ({ recorder, pass }) => (pass(4), recorder.begin('recv', 'call', '')),
  ]).ranks;
  t.match(spans, [{ name: 'recv', start: 4, end: 10, detail: '(never returned)' }]);
  t.same(waits, [[4, 10, 1]]);
});

await t.test('no message arrives before it was sent, whatever the hosts think the time is', async (t) => {
  const scripts = [
    ({ recorder, pass }) => (pass(1), recorder.sent(1, 0, 8)),
    ({ recorder, pass }) => (pass(1), recorder.received(0, 0), recorder.sent(2, 0, 8)),
    ({ recorder, pass }) => (pass(1), recorder.received(1, 0)),
  ];
  const { messages } = record(
    scripts,
    1000,
    [1000, 900, 500].map((wall) => ({ monotonic: 7, wall })),
  );
  t.same(
    messages.map(({ sent, received }) => [sent, received]),
    [
      [1, 1],
      [1, 1],
    ],
  );
});

await t.test('hundreds of thousands of calls may be open at once', async (t) => {
  const trace = record([
    ({ recorder }) => {
      const spans = Array.from({ length: 400_000 }, () => recorder.begin('recv', 'call', ''));
      for (const span of spans) recorder.end(span);
    },
  ]);
  t.match(trace.ranks[0].totals.get('recv'), { count: 400_000 });
});
