// The arrays that the sort's loops run over. Users' arrays pass through them a block at a time.
//
// V8 compiles an array that is a constant of a closure made only once to a fixed address and length.
// Loops over such arrays are four times quicker than loops over arguments, which is worth the copying.
// So each file with hot loops makes them in one function that it calls once.

/** Rows in a block: it fits the processor's caches, and a row's index fits in 16 bits. */
export const BLOCK = 1 << 16;

const source = new Int32Array(2 * BLOCK);
const target = new Int32Array(2 * BLOCK);

export const workspace = {
  source,
  target,
  /** The same, to move two words at once. V8 makes no object of a bigint that is only loaded and stored. */
  wideSource: new BigInt64Array(source.buffer),
  wideTarget: new BigInt64Array(target.buffer),
  digits: new Int32Array(BLOCK),
};
