interface Exports {
  memory: { buffer: ArrayBuffer; grow: (pages: number) => void };
}

// TypeScript declares this global only together with the browser's.
declare const WebAssembly: {
  Module: new (binary: Uint8Array) => object;
  Instance: new (module: object) => { exports: Exports };
};

const PAGE_BYTES = 65_536;

export interface Instance<Functions> {
  kernels: Functions;
  /** Its memory, grown to at least so many bytes. Growing empties the views that were taken before. */
  workspace: (bytes: number) => Uint8Array;
}

/** Compiles a WebAssembly module, and returns what makes an instance of it with a memory of its own. */
export function compileWasm<Functions>(base64: string): () => Instance<Functions> {
  const compiled = new WebAssembly.Module(Buffer.from(base64, 'base64'));
  return () => {
    const { memory, ...kernels } = new WebAssembly.Instance(compiled).exports;
    const workspace = (bytes: number): Uint8Array => {
      const missing = bytes - memory.buffer.byteLength;
      if (missing > 0) memory.grow(Math.ceil(missing / PAGE_BYTES));
      return new Uint8Array(memory.buffer);
    };
    return { kernels: kernels as Functions, workspace };
  };
}
