// Communication between two test hosts, one rank on each: network namespaces on one bridge, reached by ssh.
import { allowedProcessors } from '../../system/affinity.ts';
import { Testbed, whyNoHosts } from '../../test/clusters/testbed/hosts.ts';
import { arrayInput, KiB, MiB, sizeName } from '../communication/cases.ts';
import { compiled, node, tsmpirun } from '../harness/commands.ts';
import { C_COMPILER, OPEN_MPI, outputOf, PEERS } from '../harness/peers.ts';
import { worker } from '../harness/programs.ts';
import type { Case, Program, Requirement, Target } from '../harness/target.ts';

const OPERATIONS = ['ping-pong', 'allreduce', 'exchange'];
const SIZES = [8, KiB, 64 * KiB, MiB, 16 * MiB];
/** Calls between hosts are slow, and the usual time would hold only a few samples. */
const BUDGET_FACTOR = 10;
const HOSTS = ['--host', 'h1,h2'];

const TEST_HOSTS: Requirement = {
  name: 'sshd (as root)',
  version() {
    const reason = whyNoHosts();
    if (reason) throw new Error(reason);
    return /\d+\.\d+/.exec(outputOf('sh', '-c', 'ssh -V 2>&1'))![0];
  },
};

function onTwoHosts(name: string, command: () => string[], needs: Requirement[] = []): Program {
  return {
    name,
    needs: [TEST_HOSTS, ...needs],
    async measure(inputs, budget) {
      const testbed = await Testbed.up(2);
      const program = worker({ name, command: () => testbed.on('h1', command()) });
      return program.measure(inputs, BUDGET_FACTOR * budget).finally(() => testbed.down());
    },
  };
}

/** Real hosts share no cores, so each gets its own half of this machine's. */
function onOwnCores(command: string[]): string[] {
  const all = allowedProcessors();
  const half = Math.max(1, all.length >> 1);
  const cores = `case $(hostname) in h1) echo ${all.slice(0, half).join()} ;; *) echo ${all.slice(-half).join()} ;; esac`;
  return ['sh', '-c', `exec taskset -c "$(${cores})" "$@"`, 'sh', ...command];
}

function mpirun(): string[] {
  const network = '--mca btl tcp,self --mca btl_tcp_if_include eth0 --prtemca oob_tcp_if_include eth0';
  const options = `--allow-run-as-root --bind-to none --mca pml ob1 ${network}`.split(' ');
  const program = onOwnCores([compiled('communication/arrays.c', 'mpicc')]);
  return ['mpirun', '--prefix', PEERS, ...options, ...HOSTS, ...program];
}

const ours = (name: string, file: string) =>
  onTwoHosts(name, () => tsmpirun(2, ...HOSTS, ...onOwnCores(node(file))));
const encrypted = ours('tsmpi', 'communication/arrays.ts');
const unencrypted = ours('tsmpi without encryption', 'hosts/unencrypted.ts');
const openMpi = onTwoHosts('Open MPI C', mpirun, [OPEN_MPI, C_COMPILER]);

function casesBeside(peer: Program): Case[] {
  return OPERATIONS.flatMap((op) =>
    SIZES.map((bytes) => {
      const input = arrayInput(op, bytes);
      return { name: `${op} ${sizeName(bytes)}`, ours: [encrypted, input], peer: [peer, input] };
    }),
  );
}

const work = 'Ping-pong, allreduce and exchange between two hosts, 8 B–16 MiB';

export default [
  { id: 'H1', work: `${work}, beside unencrypted TCP`, cases: casesBeside(openMpi) },
  { id: 'H2', work: `${work}: the cost of encryption`, cases: casesBeside(unencrypted) },
] satisfies Target[];
