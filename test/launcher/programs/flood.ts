// Writes numbered lines in pieces that end anywhere, and exits at once.
const [count, width] = process.argv.slice(2).map(Number);
const rank = process.env.TSMPI_RANK!;
const text = Array.from({ length: count }, (_, line) => `${rank} ${line} ${'é'.repeat(width)}\n`).join('');
const bytes = Buffer.from(text);
for (let at = 0; at < bytes.length; at += 4099) process.stdout.write(bytes.subarray(at, at + 4099));
process.exit(0);
