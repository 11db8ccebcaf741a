// What the math library needs beyond the kernel language. The compiler replaces each call by one operation.

function compiledOnly(): never {
  throw new Error('this function exists only inside kernels');
}

export const nearest = (_x: number): number => compiledOnly();
export const pow2 = (_k: number): number => compiledOnly();
export const exponent = (_x: number): number => compiledOnly();

export const INTRINSICS = { nearest, pow2, exponent };
