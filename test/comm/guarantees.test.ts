import { freemem } from 'node:os';
import t from 'tap';
import { launch } from '../support/launch.ts';
import { temporaryFolder } from './support.ts';

const CHECKS = [
  'smallSendsNeedNoReceive',
  'peersFinishAlone',
  'flowControl',
  'longQueues',
  'timersRun',
  'pollingSeesMessages',
  'waitingIsFree',
  'tightPollingNeverHangs',
  'reusedArraysStayWhole',
  'ranksStayUnbound',
  'droppedCommunicatorsAreFreed',
  'finishedRanksServe',
];

async function check(t, flags, checks) {
  const outcome = await launch([...flags, 'test/comm/programs/guarantees.ts', temporaryFolder(t), ...checks]);
  t.same(outcome, { status: 0, stdout: `${checks.join('\n')}\n`, stderr: '' });
}

for (const transport of ['auto', 'zmq']) {
  const flags = ['--transport', transport];
  await t.test(`waiting and memory, on ${transport}`, (t) => check(t, ['-n', 3, ...flags], CHECKS));
  const skip = freemem() < 5 * 2 ** 30 && 'needs 5 GiB of free memory';
  await t.test(`a message over 2 GiB, on ${transport}`, { skip }, (t) =>
    check(t, ['-n', 2, ...flags], ['over2GiB']),
  );
}
