import { connect, type OnReadOpts, type Socket } from 'node:net';
import { connect as connectTls, type PeerCertificate, TLSSocket } from 'node:tls';
import type { Redis } from 'ioredis';

export function encodeCommand(...words: (string | number)[]): string {
  const encoded = words.map(String).map((word) => `$${Buffer.byteLength(word)}\r\n${word}\r\n`);
  return `*${words.length}\r\n${encoded.join('')}`;
}

/** A client stays ready for a moment after its socket has lost its peer. */
export function hasPeer({ options, stream }: Redis): boolean {
  return !stream.destroyed && (!!options.path || stream.remotePort !== undefined);
}

/** Opens a second socket to the server that a client has reached, as the same user of the same database. */
export function openTwinSocket(node: Redis, onread: OnReadOpts): Socket {
  const { username, password, db } = node.options;
  const socket = dial(node, onread).setNoDelay();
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
