import type { Operator } from '../sets/user-set';
import base64 from './kernels.wasm';

/** Arguments are addresses in the workspace, and a length that is a multiple of `BLOCK_BYTES`. */
type Kernel = (target: number, first: number, second: number, bytes: number) => void;

interface Kernels extends Record<Operator, Kernel> {
  countBoth: (first: number, second: number, bytes: number) => number;
  listWords: (list: number, source: number, bytes: number) => number;
  countListed: (list: number, second: number, listBytes: number) => number;
  swapBits: (first: number, second: number, distance: number, mask: number, bytes: number) => void;
  memory: { buffer: ArrayBuffer; grow: (pages: number) => void };
}

// TypeScript declares this global only together with the browser's.
declare const WebAssembly: {
  Module: new (binary: Uint8Array) => object;
  Instance: new (module: object) => { exports: Kernels };
};

export const BLOCK_BYTES = 128;
const PAGE_BYTES = 65_536;

const compiled = new WebAssembly.Module(Buffer.from(base64, 'base64'));

/** They have a memory of their own, of one page at first. */
export const newKernels = (): Kernels => new WebAssembly.Instance(compiled).exports;

export const kernels = newKernels();

/** The kernels' memory. All queries share it, so another may overwrite it during any `await`. */
export function workspace(bytes: number): Uint8Array {
  const missing = bytes - kernels.memory.buffer.byteLength;
  if (missing > 0) kernels.memory.grow(Math.ceil(missing / PAGE_BYTES));
  return new Uint8Array(kernels.memory.buffer);
}
