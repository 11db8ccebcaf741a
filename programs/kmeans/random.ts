/** The `index`th number, from 0 up to 1, of a seed's random sequence. Any rank can draw any of them. */
export function randomAt(seed: number, index: number): number {
  const high = mix(mix(seed) + Math.imul(index, 0x9e3779b9));
  return ((high + mix(high + seed + 1) / 2 ** 32) / 2 ** 32) % 1;
}

/** MurmurHash3's finaliser. */
function mix(bits: number): number {
  const once = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return (twice ^ (twice >>> 16)) >>> 0;
}
