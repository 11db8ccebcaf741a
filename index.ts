export { alloc, free } from './system/alloc.ts';
export type { ArrayType, NumberArray, TypedArray } from './system/typed-array.ts';
export { init } from './rank/init.ts';
export type { Communicator } from './comm/communicator.ts';
export { ANY_SOURCE, ANY_TAG, NO_RANK, type Message, type MessageInfo } from './comm/point-to-point.ts';
export type { Located, NamedOperator, Operator } from './comm/reduction/operators.ts';
export type { Cartesian } from './comm/cartesian.ts';
export type { SharedArray } from './comm/shared-array/shared-array.ts';
