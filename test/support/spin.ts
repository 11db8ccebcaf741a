/** Computes until this process has used that much more processor time. */
export function spin(milliseconds: number): void {
  const start = process.cpuUsage();
  for (let used = 0; used < milliseconds;) {
    for (const until = performance.now() + 0.05; performance.now() < until;);
    const { user, system } = process.cpuUsage(start);
    used = (user + system) / 1000;
  }
}
