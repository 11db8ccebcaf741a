// A Slurm cluster on test hosts: the controller on h1, and every host a node with four CPUs.
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import type { Testbed } from './hosts.ts';

export const SLURM_TOOLS = ['slurmctld', 'slurmd', 'srun', 'munged'];

export async function startSlurm(testbed: Testbed): Promise<void> {
  const { folder, names } = testbed;
  writeFileSync(`${folder}/munge.key`, randomBytes(128), { mode: 0o600 });
  const settings = testbed.write(
    'slurm.conf',
    'ClusterName=test',
    'SlurmctldHost=h1',
    'SlurmUser=root',
    'StateSaveLocation=/run/slurm-state',
    'SlurmdSpoolDir=/run/slurm-spool',
    'SlurmctldLogFile=/run/slurmctld.log',
    'SlurmdLogFile=/run/slurmd.log',
    'ProctrackType=proctrack/linuxproc',
    'TaskPlugin=task/none',
    'SelectType=select/cons_tres',
    'SelectTypeParameters=CR_CPU',
    'SlurmdParameters=config_overrides',
    'SchedulerParameters=batch_sched_delay=0',
    'ReturnToService=2',
    'MailProg=/bin/true',
    `NodeName=${names.join()} CPUs=4 State=UNKNOWN`,
    'PartitionName=all Nodes=ALL Default=YES State=UP',
  );
  for (const name of names) {
    await testbed.sh(
      name,
      `mount -t tmpfs settings /etc/slurm; cp '${settings}' /etc/slurm; mkdir /run/munge
      munged --force --key-file='${folder}/munge.key' --log-file=/run/munge/log --seed-file=/run/munge/seed
      ${name === 'h1' ? 'slurmctld' : ''}
      slurmd`,
    );
  }
  await testbed.sh('h1', `until [ "$(sinfo -ht idle -o %D)" = ${names.length} ]; do sleep .1; done`);
}
