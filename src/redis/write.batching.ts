import type { Writable } from 'node:stream';

/** Sends all that is written to a socket in this tick with one system call, which costs more than a short command. */
export function batchWrites(socket: Writable): void {
  if (socket.writableCorked > 0) return;
  socket.cork();
  process.nextTick(() => socket.uncork());
}
