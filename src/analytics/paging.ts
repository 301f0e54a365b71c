import { Injectable } from '@nestjs/common';
import { crc32 } from 'node:zlib';
import { Calendar } from '../calendar/calendar';
import type { Day } from '../calendar/day';
import { DEFAULT_PAGE_IDS, LIMITS } from '../config/limits';
import { InputError } from '../errors';
import { ApiProperty } from '../operations/api-property';
import { CountInput, TextInput } from '../operations/input.decorators';
import { TextOutput, USER_ID } from '../operations/output.decorators';
import { RedisConnection } from '../redis/connection';
import type { UserSet } from '../sets/user-set';
import { type ListOptions, Reader } from '../store';
import { type UserId, UserIds } from '../users/user-ids';
import { Warned } from './question.dto';
import { type Subject, Warnings } from './warnings';

export const LimitInput = (): PropertyDecorator =>
  CountInput(LIMITS.pageIds, { description: `How many ids a page holds. Default: ${DEFAULT_PAGE_IDS}.` });

export const CursorInput = (): PropertyDecorator =>
  TextInput({ description: 'The `nextCursor` of the page before. Send the other parameters unchanged.' });

export class PageQuery {
  @LimitInput()
  limit?: number;

  @CursorInput()
  cursor?: string;
}

export class Page extends Warned {
  @ApiProperty({
    type: 'array',
    items: USER_ID,
    example: [42, 43],
    description: 'Integer ids ascend; string ids come in a stable order.',
  })
  userIds!: UserId[];

  @TextOutput('The `cursor` of the next page; null when nobody follows.', { nullable: true })
  nextCursor!: string | null;
}

/** The users to list, and what ties a cursor to them. */
export interface Listing extends Pick<ListOptions, 'shortcut'> {
  users: UserSet;
  subjects: Subject[];
  /** The day by which its relative days were resolved, from `dayOf`. */
  today: Day;
  /** Plain data that differs between questions. */
  question: object;
}

/** Lists the ids of a set, a page at a time. */
@Injectable()
export class Pager {
  constructor(
    private readonly reader: Reader,
    private readonly userIds: UserIds,
    private readonly calendar: Calendar,
    private readonly warnings: Warnings,
    private readonly redis: RedisConnection,
  ) {}

  /** Every page reads relative days as the first one did. */
  dayOf({ cursor }: PageQuery): Day {
    return cursor === undefined ? this.calendar.today() : parseCursor(cursor).today;
  }

  async page(input: PageQuery, listing: Listing, signal?: AbortSignal): Promise<Page> {
    const { limit = DEFAULT_PAGE_IDS } = input;
    const cursor = input.cursor === undefined ? undefined : parseCursor(input.cursor);
    const fingerprint = crc32(JSON.stringify(listing.question));
    if (cursor && (cursor.fingerprint !== fingerprint || cursor.offset >= LIMITS.offsets)) {
      throw new InputError("cursor belongs to another question; repeat the first page's parameters with it");
    }
    const start = cursor ?? { today: listing.today, offset: 0, fingerprint };
    return this.warnings.attach(listing.subjects, this.read(listing, start, limit, signal));
  }

  private async read(
    { users, shortcut }: Listing,
    start: Cursor,
    limit: number,
    signal?: AbortSignal,
  ): Promise<Page> {
    const { interruptions } = this.redis;
    // One more than asked for shows whether anybody follows.
    const offsets = await this.reader.list(users, {
      fromOffset: start.offset,
      limit: limit + 1,
      signal,
      shortcut,
    });
    const userIds = await this.userIds.idsAt(offsets.slice(0, limit));
    // After a failover, the offsets may belong to other users.
    this.redis.checkUninterrupted(interruptions);
    const next = offsets[limit];
    return { userIds, nextCursor: next === undefined ? null : formatCursor({ ...start, offset: next }) };
  }
}

/** Where a page begins. It is not secret, and gives no access that its request lacks. */
interface Cursor {
  /** The day of the first page, by which relative days are resolved. */
  today: Day;
  offset: number;
  /** A hash of the question, so that a cursor from a different one is refused. */
  fingerprint: number;
}

const CURSOR = /^(\d{1,5})\.(\d{1,10})\.(\d{1,10})$/;

function formatCursor({ today, offset, fingerprint }: Cursor): string {
  return Buffer.from(`${today}.${offset}.${fingerprint}`).toString('base64url');
}

function parseCursor(text: string): Cursor {
  const [, today, offset, fingerprint] = CURSOR.exec(Buffer.from(text, 'base64url').toString()) ?? [];
  const cursor = { today: Number(today), offset: Number(offset), fingerprint: Number(fingerprint) };
  if (today !== undefined && formatCursor(cursor) === text) return cursor;
  throw new InputError('cursor must be the nextCursor of an earlier page; leave it out for the first page');
}
