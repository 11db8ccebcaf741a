export { alloc, free } from './system/alloc.ts';
export type { ArrayType, NumberArray, TypedArray } from './system/typed-array.ts';
