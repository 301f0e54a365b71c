/** Holds two rounds of slices of up to 1,024 keys. Larger work gets a buffer of its own. */
const REUSED_BYTES = 8 * 1024 * 1024;

/** Lends memory that holds whatever its last user left. New buffers for each shard would keep the garbage collector busy. */
export class BufferPool {
  private readonly spare: Uint8Array[] = [];

  borrow(bytes: number): Uint8Array {
    if (bytes > REUSED_BYTES) return new Uint8Array(bytes);
    return this.spare.pop() ?? new Uint8Array(REUSED_BYTES);
  }

  giveBack(buffer: Uint8Array): void {
    if (buffer.length === REUSED_BYTES) this.spare.push(buffer);
  }
}
