// Ping-pong between two processes on bare zeromq.js over ipc: the floor for our ZeroMQ lane.
import { fork } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Dealer } from 'zeromq';
import { serve } from '../workers/worker.ts';
import { timeCalls, type Group, type Timing } from './timing.ts';

const socket = new Dealer({ linger: 0 });

if (process.send) {
  socket.connect(process.argv[2]);
  for (;;) await socket.send(await socket.receive());
}

const folder = mkdtempSync(join(tmpdir(), 'bench-'));
const address = `ipc://${folder}/socket`;
await socket.bind(address);
const echo = fork(import.meta.filename, [address]);
const alone: Group = { barrier: async () => {}, greatest: async (values) => values };

await serve<Timing>(async (request) => {
  const data = new Float64Array(request.length);
  const bytes = Buffer.from(data.buffer);
  let reply: Buffer = bytes;
  async function run(calls: number): Promise<void> {
    for (let i = 0; i < calls; i++) {
      data[0] = (i & 7) + 1;
      await socket.send(bytes);
      [reply] = await socket.receive();
    }
  }
  const value = await timeCalls(alone, { run, rewrite: (fill) => data.fill(fill) }, request);

  // As in arrays.ts, where both ranks end up with rank 0's pattern and weigh in at 1 and 2.
  for (let i = 0; i < data.length; i++) data[i] = (i % 11) + 1;
  await run(1);
  const digest = data.reduce((sum, _, i) => sum + reply.readDoubleLE(8 * i) * ((i % 251) + 1), 0);
  return { value, check: 3 * digest };
});

echo.kill();
socket.close();
rmSync(folder, { recursive: true });
