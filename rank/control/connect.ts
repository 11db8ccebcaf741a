// Finds the job that this process belongs to.
import { linkToAgent } from './agent-link.ts';
import { createLoneJob } from './alone.ts';
import { guardProcess } from './faults.ts';
import type { Job } from './job.ts';
import { joinJob } from './linked-job.ts';
import { FOLDER_VARIABLE } from './protocol.ts';

// The first process to load the library is the rank, even under a wrapper script. It blanks the variable at
// once, so that its children are worlds of one.
const folder = process.env[FOLDER_VARIABLE];
if (folder) process.env[FOLDER_VARIABLE] = '';

const link = folder ? linkToAgent(folder) : undefined;
if (link) guardProcess(link);

export async function connectJob(): Promise<Job> {
  return link ? joinJob(link, folder!) : createLoneJob();
}
