// Starts a child, reports both processes and every signal, and never ends. With "spin", it never yields either.
import { spawn } from 'node:child_process';
import { init } from 'tsmpi';

const world = await init();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2']) {
  process.on(signal, () => console.log(`${world.rank} got ${signal}`));
}
const child = spawn('sh', ['-c', 'trap "" INT TERM; exec sleep 600'], { stdio: 'ignore' });
console.log(`ready: pid ${process.pid}, child pid ${child.pid}`);
if (process.argv[2] === 'spin') for (;;);
setInterval(() => {}, 1000);
