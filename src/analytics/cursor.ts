import { crc32 } from 'node:zlib';
import type { Day } from '../calendar/day';
import { LIMITS } from '../config/limits';
import { InputError } from '../errors';

/** What ties a cursor to a list. */
export interface Paged {
  /** The day by which its relative days were resolved, from `Pager.dayOf`. */
  today: Day;
  /** Plain data that differs between questions. */
  question: object;
}

/** Where a page begins. It is not secret, and gives no access that its request lacks. */
export interface Cursor {
  /** The day of the first page, by which relative days are resolved. */
  today: Day;
  /** A user's offset; in a list of values, the count of `after`. */
  position: number;
  /** A hash of the question, so that a cursor from a different one is refused. */
  fingerprint: number;
  /** In a list of values, the last of the page before. */
  after?: string;
}

const CURSOR = /^(\d{1,5})\.(\d{1,10})\.(\d{1,10})(?:\.(.+))?$/s;

/** Where a list goes on, or without a cursor where it begins. */
export function startOf(text: string | undefined, { today, question }: Paged): Cursor {
  const fingerprint = crc32(JSON.stringify(question));
  if (text === undefined) return { today, position: 0, fingerprint };
  const cursor = parseCursor(text);
  if (cursor.fingerprint === fingerprint && cursor.position < LIMITS.offsets) return cursor;
  throw new InputError("cursor belongs to another question; repeat the first page's parameters with it");
}

export function formatCursor({ today, position, fingerprint, after }: Cursor): string {
  const parts = [today, position, fingerprint, ...(after === undefined ? [] : [after])];
  return Buffer.from(parts.join('.')).toString('base64url');
}

export function parseCursor(text: string): Cursor {
  const [, today, position, fingerprint, after] =
    CURSOR.exec(Buffer.from(text, 'base64url').toString()) ?? [];
  const cursor = {
    today: Number(today),
    position: Number(position),
    fingerprint: Number(fingerprint),
    after,
  };
  if (today !== undefined && formatCursor(cursor) === text) return cursor;
  throw new InputError('cursor must be the nextCursor of an earlier page; leave it out for the first page');
}
