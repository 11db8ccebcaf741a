// Test hosts h1, h2, ... on one machine. Each has its own network, name, processes, /run, /dev/shm and sshd, and
// shares all other files. A host lasts as long as a pipe from this process, and so does the folder.
import { execFileSync, spawn, spawnSync, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT, run, start, TSMPIRUN, type RunOptions } from '../../support/launch.ts';

/** Every host has this address on a bridge that leads nowhere, as hosts with Docker do. */
const USELESS_ADDRESS = '172.31.0.1/16';
/** Each host's own temporary folder. */
const TMPDIR = '/run/tmp';

export function whyNoHosts(...tools: string[]): string | undefined {
  if (process.platform !== 'linux' || process.getuid!() !== 0) return 'test hosts need root on Linux';
  const missing = ['ip', 'nsenter', 'ssh', 'sshd', ...tools].find(
    (tool) => spawnSync('sh', ['-c', 'command -v "$0"', tool]).status !== 0,
  );
  if (missing) return `${missing} is not installed`;
  return spawnSync('unshare', ['-nm', 'true']).status === 0 ? undefined : 'namespaces are not allowed here';
}

/** Runs a script in new namespaces, which last until the returned process's input closes. */
async function holdNamespaces(flags: string[], script: string): Promise<ChildProcessWithoutNullStreams> {
  const holder = spawn('unshare', [...flags, 'bash', '-ec', `${script}\necho ready; read -r`], {
    env: { PATH: process.env.PATH },
  });
  let errors = '';
  holder.stderr.on('data', (text) => (errors += text));
  const ready = await Promise.race([once(holder.stdout, 'data'), once(holder, 'close').then(() => false)]);
  if (!ready) throw new Error(`cannot make a test host: ${errors}`);
  return holder;
}

export class Testbed {
  /** For the testbed's files and a test's own. All hosts see it. */
  readonly folder = mkdtempSync(join(tmpdir(), 'tsmpi-testbed-'));
  readonly names: string[];
  readonly #holders = new Map<string, ChildProcessWithoutNullStreams>();

  static async up(count: number): Promise<Testbed> {
    const testbed = new Testbed(count);
    testbed.#writeSettings();
    const removeFolder = `trap "rm -rf '${testbed.folder}'" EXIT`;
    const hub = await holdNamespaces(['-n'], `${removeFolder}; ip link add br0 up type bridge`);
    testbed.#holders.set('switch', hub);
    await Promise.all(testbed.names.map((name) => testbed.#boot(name, hub.pid!)));
    return testbed;
  }

  private constructor(count: number) {
    this.names = Array.from({ length: count }, (_, index) => `h${index + 1}`);
  }

  address(host: string): string {
    return `10.77.0.${host.slice(1)}`;
  }

  write(name: string, ...lines: string[]): string {
    const path = join(this.folder, name);
    writeFileSync(path, `${lines.join('\n')}\n`);
    return path;
  }

  /** The command line that runs `command` on a host. */
  on(host: string, command: string[], cwd = ROOT): string[] {
    const spaces = ['--net', '--mount', '--uts', '--ipc', '--pid', `--wdns=${cwd}`];
    return ['nsenter', '-t', String(this.pidOf(host)), ...spaces, 'env', `TMPDIR=${TMPDIR}`, ...command];
  }

  /** Runs a shell script on a host, and throws if it fails. */
  async sh(host: string, script: string): Promise<string> {
    const { status, stdout, stderr } = await run(this.on(host, ['sh', '-ec', script]));
    if (status !== 0) throw new Error(`${script} failed on ${host}: ${stderr}`);
    return stdout;
  }

  /** Starts tsmpirun on h1. */
  startJob(args: (string | number)[], options: RunOptions = {}) {
    return start(this.on('h1', [process.execPath, TSMPIRUN, ...args.map(String)], options.cwd), options);
  }

  launch(args: (string | number)[], options: RunOptions = {}) {
    const { child, outcome } = this.startJob(args, options);
    child.stdin.end(options.input);
    return outcome;
  }

  /** The Node, ssh and reaper processes and the temporary files that remain on hosts after at most `seconds`. */
  async leftovers(seconds = 3, hosts = this.names): Promise<string> {
    const list = `{ grep -lE '^(node|MainThread|node-MainThread|ssh|srun|esbuild)$' /proc/[0-9]*/comm; ls ${TMPDIR}; } 2>&- || :`;
    const script = `for try in $(seq ${seconds * 10}); do [ -n "$(${list})" ] || exit 0; sleep .1; done; hostname; ${list}`;
    return (await Promise.all(hosts.map((host) => this.sh(host, script)))).join('');
  }

  /** Signals the launcher or the agent that runs on a host. */
  async signalTsmpirun(host: string, signal: string): Promise<void> {
    const pid = await this.sh(host, `pgrep -f '^[^ ]*node [^ ]*/launcher/main[.]js'`);
    await this.sh(host, `kill -s ${signal} ${Number(pid)}`);
  }

  /** As a power cut: the host's link goes first, so that nobody is told. */
  async powerOff(host: string): Promise<void> {
    await this.sh(host, 'ip link set eth0 down');
    await this.#release(host);
  }

  async down(): Promise<void> {
    await Promise.all(
      this.names.filter((name) => this.#holders.has(name)).map((name) => this.#release(name)),
    );
    await this.#release('switch');
  }

  async #release(name: string): Promise<void> {
    const holder = this.#holders.get(name)!;
    this.#holders.delete(name);
    holder.stdin.end();
    await once(holder, 'exit');
  }

  /** The host's process 1, whose end ends all the others. */
  pidOf(host: string): number {
    const { pid } = this.#holders.get(host)!;
    return Number(execFileSync('pgrep', ['-P', String(pid)]));
  }

  #writeSettings(): void {
    const { folder } = this;
    for (const key of ['id', 'host-key'])
      execFileSync('ssh-keygen', ['-qt', 'ed25519', '-N', '', '-f', join(folder, key)]);
    this.write('known_hosts', `* ${readFileSync(join(folder, 'host-key.pub'), 'utf8')}`);
    this.write('hosts', '127.0.0.1 localhost', ...this.names.map((name) => `${this.address(name)} ${name}`));
    this.write('nsswitch.conf', 'hosts: files', 'passwd: files', 'group: files');
    this.write(
      'ssh_config',
      `IdentityFile ${folder}/id`,
      `UserKnownHostsFile ${folder}/known_hosts`,
      'IdentitiesOnly yes',
      'KexAlgorithms curve25519-sha256',
    );
    this.write(
      'sshd_config',
      `HostKey ${folder}/host-key`,
      `AuthorizedKeysFile ${folder}/id.pub`,
      `SetEnv TMPDIR=${TMPDIR} HOME=${folder}`,
      'AuthenticationMethods publickey',
      'StrictModes no',
      'PidFile none',
    );
  }

  async #boot(name: string, switchPid: number): Promise<void> {
    const holder = await holdNamespaces(
      ['--net', '--mount', '--uts', '--ipc', '--pid', '--fork', '--mount-proc', '--kill-child'],
      `hostname ${name}
      mount -t tmpfs shm /dev/shm
      mount -t tmpfs run /run
      mkdir /run/sshd ${TMPDIR}
      mount --bind '${this.folder}/hosts' /etc/hosts
      mount --bind '${this.folder}/nsswitch.conf' /etc/nsswitch.conf
      mount --bind '${this.folder}/ssh_config' /etc/ssh/ssh_config
      ip link set lo up
      ip link add useless up type veth peer name nowhere
      ip link set nowhere up
      ip address add ${USELESS_ADDRESS} dev useless
      "$(command -v sshd)" -f '${this.folder}/sshd_config'`,
    );
    this.#holders.set(name, holder);
    const plug = `link add ${name} up master br0 type veth peer name eth0 netns ${holder.pid}`;
    execFileSync('nsenter', ['-t', String(switchPid), '--net', 'ip', ...plug.split(' ')]);
    // Node lists an interface only once the kernel has noticed its carrier.
    await this.sh(
      name,
      `ip address add ${this.address(name)}/24 dev eth0; ip link set eth0 up
      until ip link show eth0 | grep -q 'state UP'; do sleep .05; done`,
    );
  }
}
