import type { Operator } from '../sets/user-set';
import base64 from './kernels.wasm';
import { compileWasm } from './wasm';

/** Arguments are addresses in the workspace, and a length that is a multiple of `BLOCK_BYTES`. */
type Kernel = (target: number, first: number, second: number, bytes: number) => void;

interface Kernels extends Record<Operator, Kernel> {
  orBoth: (target: number, first: number, second: number, third: number, bytes: number) => void;
  countBoth: (first: number, second: number, bytes: number) => number;
  listBytes: (list: number, source: number, bytes: number, most: number) => number;
  listWords: (list: number, source: number, bytes: number) => number;
  countListed: (list: number, second: number, listBytes: number) => number;
}

export const BLOCK_BYTES = 128;

/** All queries share the workspace, so another may overwrite it during any `await`. */
export const { kernels, workspace } = compileWasm<Kernels>(base64)();
