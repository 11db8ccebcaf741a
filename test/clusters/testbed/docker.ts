// A private Docker engine on test host h1, with a base image made of this machine's Node, since none can be pulled.
import { execFileSync } from 'node:child_process';
import { basename } from 'node:path';
import type { Testbed } from './hosts.ts';

export const DOCKER_TOOLS = ['dockerd', 'docker', 'docker-compose', 'iptables'];
export const BASE_IMAGE = 'tsmpi-test-base';

/** Gives the variables that point a client at the engine, and a function that stops it. */
export async function startDocker(testbed: Testbed) {
  const { folder } = testbed;
  const variables = ['DOCKER_HOST=unix:///run/docker.sock', `DOCKER_CONFIG=${folder}/docker-client`];
  // A relative parent keeps the containers within this process's own limits.
  const cgroup = basename(folder);
  await testbed.sh(
    'h1',
    `export ${variables.join(' ')}
    mkdir -p $DOCKER_CONFIG/cli-plugins /run/base/bin
    ln -s "$(command -v docker-compose)" $DOCKER_CONFIG/cli-plugins/
    mount -t tmpfs settings /etc/docker
    echo '{}' >/etc/docker/daemon.json
    printf 'root = "${folder}/containerd"\\nstate = "/run/containerd"\\ndisabled_plugins = ["cri", "opt"]\\n' >/run/containerd.toml
    setsid -f containerd --config /run/containerd.toml </dev/null >/run/containerd.log 2>&1
    setsid -f dockerd --containerd /run/containerd/containerd.sock --data-root '${folder}/docker' \\
      --cgroup-parent ${cgroup} </dev/null >/run/docker.log 2>&1
    timeout 30 sh -c 'until docker version >/dev/null 2>&1; do sleep .1; done' || { cat /run/docker.log >&2; exit 1; }
    cp '${process.execPath}' /bin/sh /run/base/bin
    cp --parents $(ldd /run/base/bin/* | grep -o '/[^ :]*\\.so[^ :]*' | sort -u) /run/base
    tar -cC /run/base . | docker import - ${BASE_IMAGE}`,
  );
  async function stop(): Promise<void> {
    await testbed.sh(
      'h1',
      'kill $(cat /run/docker.pid); timeout 20 sh -c "while [ -e /run/docker.pid ]; do sleep .1; done"',
    );
    execFileSync('find', [
      '/sys/fs/cgroup',
      '-depth',
      '-type',
      'd',
      '-path',
      `*/${cgroup}*`,
      '-ignore_readdir_race',
      '-delete',
    ]);
  }
  return { variables, stop };
}
