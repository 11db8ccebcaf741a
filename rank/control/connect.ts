// Finds the job that this process belongs to.
import { linkToAgent } from './agent-link.ts';
import { createLoneJob } from './alone.ts';
import { guardProcess } from './faults.ts';
import type { Job } from './job.ts';
import { joinJob } from './linked-job.ts';
import { Pmi } from './pmi/client.ts';
import { PmiRank } from './pmi/roll-call.ts';
import { FOLDER_VARIABLE } from './protocol.ts';

/** Launchers that start several processes, but give them no way to find each other. */
const FOREIGN_SIZES = ['SLURM_STEP_NUM_TASKS', 'OMPI_COMM_WORLD_SIZE', 'PMI_SIZE'];

function findJob(): () => Promise<Job> {
  const { [FOLDER_VARIABLE]: folder, PMI_FD } = process.env;
  // The first process to load the library is the rank, even under a wrapper script. It blanks the variable
  // at once, so that its children are worlds of one.
  process.env[FOLDER_VARIABLE] = '';
  if (folder) {
    const link = linkToAgent(folder);
    guardProcess(link);
    return () => joinJob(link, folder);
  }
  if (folder === undefined && Pmi.isConnected(Number(PMI_FD))) {
    const member = new PmiRank(Number(PMI_FD));
    return async () => (await import('./pmi/job.ts')).joinPmiJob(member);
  }
  return async () => {
    const foreign = folder === undefined && FOREIGN_SIZES.find((name) => Number(process.env[name]) > 1);
    if (!foreign) return createLoneJob();
    throw new Error(
      `this is one of ${process.env[foreign]} processes (${foreign}) that cannot find each other. Start them ` +
        `with tsmpirun, srun --mpi=pmi2 or MPICH's mpiexec, or set ${FOLDER_VARIABLE}= to run each alone.`,
    );
  };
}

export const connectJob: () => Promise<Job> = findJob();
