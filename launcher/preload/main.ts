// Runs before a user's program, so that a rank behaves as one even if it never loads the library.
import { isMainThread } from 'node:worker_threads';
import { linkToAgent } from '../../rank/control/agent-link.ts';
import { guardProcess } from '../../rank/control/faults.ts';
import { FOLDER_VARIABLE } from '../../rank/control/protocol.ts';

const folder = process.env[FOLDER_VARIABLE];
// `fork` passes this preload on to the rank's children, whose faults are their parent's business.
const isForked = process.send !== undefined;
if (folder && isMainThread && !isForked) guardProcess(linkToAgent(folder));

// A program that was compiled ahead is followed by its source, which is what it should see as its own name.
// A child or a worker that inherits this preload starts from a file elsewhere.
if (folder && process.argv[1]?.startsWith(`${folder}/`)) process.argv.splice(1, 1);
