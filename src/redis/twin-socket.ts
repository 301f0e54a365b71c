import { connect, type OnReadOpts, type Socket } from 'node:net';
import { connect as connectTls, type PeerCertificate, TLSSocket } from 'node:tls';
import type { Redis } from 'ioredis';

/**
 * Opens a second socket to the server that a client has reached, as the same user of the same database.
 * All that arrives passes through one buffer, so `receive` must copy what it keeps.
 */
export function openTwinSocket(node: Redis, bufferBytes: number, receive: (chunk: Buffer) => void): Socket {
  const buffer = Buffer.alloc(bufferBytes);
  const callback = (bytes: number): boolean => {
    receive(buffer.subarray(0, bytes));
    return true;
  };
  const socket = dial(node, { buffer, callback }).setNoDelay();
  const { username, password, db } = node.options;
  if (username) socket.write(encodeCommand('auth', username, password ?? ''));
  else if (password) socket.write(encodeCommand('auth', password));
  if (db) socket.write(encodeCommand('select', db));
  return socket;
}

function dial({ options, stream }: Redis, onread: OnReadOpts): Socket {
  if (options.path) return connect({ path: options.path, onread });
  // By its address, since a name may by now lead to another server.
  const peer = { host: stream.remoteAddress, port: stream.remotePort!, onread };
  if (!(stream instanceof TLSSocket)) return connect(peer);
  const accepted = stream.getPeerCertificate().fingerprint256;
  const checkServerIdentity = (_: string, { fingerprint256 }: PeerCertificate): Error | undefined =>
    fingerprint256 === accepted ? undefined : new Error('The server has another certificate');
  return connectTls({ ...options.tls, ...peer, checkServerIdentity });
}

/** A client stays ready for a moment after its socket has lost its peer. */
export function hasPeer({ options, stream }: Redis): boolean {
  return !stream.destroyed && (!!options.path || stream.remotePort !== undefined);
}

/** ioredis's `Command` can do this too, but it makes a promise for each command, and is slower. */
export function encodeCommand(...words: (string | number)[]): string {
  const encoded = words.map(String).map((word) => `$${Buffer.byteLength(word)}\r\n${word}\r\n`);
  return `*${words.length}\r\n${encoded.join('')}`;
}
