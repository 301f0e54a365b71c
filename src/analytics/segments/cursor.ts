import { crc32 } from 'node:zlib';
import type { Day } from '../../calendar/day';
import { InputError } from '../../errors';

/** Where a page begins. It is not secret, and gives no access that its request lacks. */
export interface Cursor {
  /** The day of the first page, by which relative days are resolved. */
  today: Day;
  offset: number;
  /** A hash of the question, so that a cursor from a different one is refused. */
  fingerprint: number;
}

const CURSOR = /^(\d{1,5})\.(\d{1,10})\.(\d{1,10})$/;

export function fingerprintOf(question: object): number {
  return crc32(JSON.stringify(question));
}

export function formatCursor({ today, offset, fingerprint }: Cursor): string {
  return Buffer.from(`${today}.${offset}.${fingerprint}`).toString('base64url');
}

export function parseCursor(text: string): Cursor {
  const [, today, offset, fingerprint] = CURSOR.exec(Buffer.from(text, 'base64url').toString()) ?? [];
  const cursor = { today: Number(today), offset: Number(offset), fingerprint: Number(fingerprint) };
  if (today !== undefined && formatCursor(cursor) === text) return cursor;
  throw new InputError('cursor must be the nextCursor of an earlier page; leave it out for the first page');
}
