// Turns the bits of unsigned and floating-point keys into signed integers in the same order, and back.
import { BLOCK, workspace } from './workspace.ts';

type Step = (words: number) => void;

export interface KeyOrder {
  encode(words: Int32Array): void;
  /** Encodes the first words of the workspace's source. */
  encodeSource: Step;
  decodeSorted(words: Int32Array): void;
}

/** By the name of the keys' class. Types that are absent are in order as they stand. */
export const KEY_ORDERS: Partial<Record<string, KeyOrder>> = createKeyOrders();

function createKeyOrders(): Record<string, KeyOrder> {
  const { source } = workspace;
  const singles = new Float32Array(source.buffer);
  const doubles = new Float64Array(source.buffer);

  function flipSigns(words: number, width: number): void {
    for (let i = width - 1; i < words; i += width) source[i] ^= 1 << 31;
  }

  // Negative floats count downwards. Every NaN becomes the largest key, so NaNs keep their order.
  function flipSingles(words: number): void {
    for (let i = 0; i < words; i++) {
      const bits = source[i];
      source[i] = Number.isNaN(singles[i]) ? 0x7fc00000 : bits ^ ((bits >> 31) >>> 1);
    }
  }

  function restoreSingles(words: number): void {
    for (let i = 0; i < words; i++) source[i] ^= (source[i] >> 31) >>> 1;
  }

  function flipDoubles(words: number): void {
    for (let i = 0; i < words; i += 2) {
      const high = source[i + 1];
      const missing = Number.isNaN(doubles[i >> 1]);
      source[i] = missing ? 0 : source[i] ^ (high >> 31);
      source[i + 1] = missing ? 0x7ff80000 : high ^ ((high >> 31) >>> 1);
    }
  }

  function restoreDoubles(words: number): void {
    for (let i = 0; i < words; i += 2) {
      const high = source[i + 1];
      source[i] ^= high >> 31;
      source[i + 1] = high ^ ((high >> 31) >>> 1);
    }
  }

  function inBlocks(step: Step, words: Int32Array): void {
    for (let at = 0; at < words.length; at += BLOCK) {
      const block = words.subarray(at, at + BLOCK);
      source.set(block);
      step(block.length);
      block.set(source.subarray(0, block.length));
    }
  }

  const unsigned = (flip: Step): KeyOrder => ({
    encode: (words) => inBlocks(flip, words),
    encodeSource: flip,
    decodeSorted: (words) => inBlocks(flip, words),
  });

  const floating = (flip: Step, restore: Step, width: number): KeyOrder => ({
    ...unsigned(flip),
    decodeSorted(words) {
      // Only negative keys have changed, and they come first.
      if (words[width - 1] < 0) inBlocks(restore, words);
    },
  });

  return {
    Uint32Array: unsigned((words) => flipSigns(words, 1)),
    BigUint64Array: unsigned((words) => flipSigns(words, 2)),
    Float32Array: floating(flipSingles, restoreSingles, 1),
    Float64Array: floating(flipDoubles, restoreDoubles, 2),
  };
}
