#!/usr/bin/env node
// tsmpirun: starts a job's ranks, and ends with the job's status.
import { writeSync } from 'node:fs';
import { formCluster } from './cluster.ts';
import { Status, toFailure, usageError } from './errors.ts';
import { readRequest } from './options/request.ts';
import { version } from './package.ts';
import { Supervisor } from './supervisor.ts';

async function main(): Promise<number> {
  const request = await readRequest(process.argv.slice(2));
  const { flags, programs } = request;
  if (flags['log-level']) process.env.TSMPI_LOG_LEVEL = flags['log-level'];
  if (flags.help || flags.version) {
    console.log(flags.help ? await (await import('./options/parser.ts')).help() : `tsmpirun ${version()}`);
    return 0;
  }
  if (flags.join) return (await import('./agent/join.ts')).serveAsAgent(request);
  if (flags['new-key']) {
    console.log((await import('./hosts/key-file.ts')).newKeyText());
    return 0;
  }
  if (programs.some(({ command }) => !command.length)) {
    throw usageError('name a program to run, as in `tsmpirun -n 4 pi`; --help says more');
  }
  const isStudied = Object.keys(flags).some((name) => name === 'trace' || name.startsWith('sim-'));
  const study = isStudied ? new (await import('./study.ts')).Study(request) : undefined;
  const cluster = study?.simulation?.cluster ?? (await formCluster(request));
  let status: number = Status.failed;
  try {
    return (status = await new Supervisor(request, cluster, study).run());
  } finally {
    await cluster.close(status);
  }
}

// Without a listener, this signal opens Node's inspector.
process.on('SIGUSR1', () => {});
try {
  process.exit(await main());
} catch (error) {
  const { status, message } = toFailure(error);
  writeSync(2, `tsmpirun: ${message}\n`);
  process.exit(status);
}
