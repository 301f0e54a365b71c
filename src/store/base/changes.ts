import { Injectable } from '@nestjs/common';
import type { DayRange } from '../../calendar/day';
import { SourceLostError } from '../../evaluator/plan';
import type { ShardKeys } from './keys';
import { RedisConnection } from '../../redis/connection';
import { ANY_EVENT, type StoredSet } from '../../sets/user-set';

/** The oldest format whose readers know packed and dropped days. */
export const FORMAT_WITH_MOVES = 2;

/** As in lua/note-move.lua. */
const DAYS_PER_BLOCK = 32;

type Move = DayRange & { event: string };

/**
 * Packing, unpacking and dropping move bits from one kind of storage to another, each in one step. Work
 * that goes through the kinds in several steps could miss bits that move meanwhile, so it is done again.
 */
@Injectable()
export class Moves {
  constructor(private readonly redis: RedisConnection) {}

  /** Repeats the work until no day of the sets has moved while it ran. */
  async steadily<Result>(
    shard: ShardKeys,
    sets: readonly StoredSet[],
    work: () => Promise<Result>,
  ): Promise<Result> {
    for (;;) {
      const [, counter = 0] = await this.redis.run((client) =>
        client.zrange(shard.moves, -1, -1, 'WITHSCORES'),
      );
      const isDisturbed = async (): Promise<boolean> => {
        const members = await this.redis.run((client) =>
          client.zrangebyscore(shard.moves, `(${counter}`, '+inf'),
        );
        return members.map(parseMove).some((move) => sets.some((set) => isTouched(set, move)));
      };
      try {
        const result = await work();
        if (!(await isDisturbed())) return result;
      } catch (error) {
        if (!(error instanceof SourceLostError && (await isDisturbed()))) throw error;
      }
    }
  }
}

function parseMove(member: string): Move {
  const colon = member.indexOf(':');
  const from = Number(member.slice(0, colon)) * DAYS_PER_BLOCK;
  return { event: member.slice(colon + 1), from, to: from + DAYS_PER_BLOCK - 1 };
}

function isTouched(set: StoredSet, { event, from, to }: Move): boolean {
  if (set.kind !== 'day' && set.kind !== 'history') return set.kind === 'anyone';
  if (set.event !== event && set.event !== ANY_EVENT) return false;
  return set.kind === 'day' ? set.day >= from && set.day <= to : set.before > from;
}
