import { Injectable } from '@nestjs/common';
import { bestOf, Ranking, type Scored } from '../../evaluator/ranking';
import { sumOf } from '../../lists';
import { AGAIN, retry, type RetryLimit } from '../../retry';
import type { Tally } from '../../sets/tally';
import type { UserId } from '../../users/user-ids';
import { Base } from '../base/base';
import { Reader } from './reader';

const WHILE_IDS_CHANGE: RetryLimit = {
  attempts: 10,
  cause: 'Some of the leading users were erased each time they were ranked',
};

interface RankOptions {
  limit: number;
  /** A user whose place is wanted, among the leaders or not. */
  userId?: UserId;
  signal?: AbortSignal;
}

interface Ranks {
  entries: { userId: UserId; score: number; rank: number }[];
  user?: { score: number; rank: number | null };
}

/** Ranks users by their number in a tally. Each user's number is read once, so visits meanwhile cannot make ranks disagree. */
@Injectable()
export class Ranker {
  constructor(
    private readonly base: Base,
    private readonly reader: Reader,
  ) {}

  rank(tally: Tally, { limit, userId, signal }: RankOptions): Promise<Ranks> {
    const { redis, userIds } = this.base;
    return retry(WHILE_IDS_CHANGE, async () => {
      const { interruptions } = redis;
      // It comes first, since each user who passes is compared with it.
      const own = userId === undefined ? undefined : await this.scoreOf(tally, userId, signal);
      const { leaders, ahead } = await this.leadersOf(tally, limit, own, signal);
      const ids = await userIds.idsAt(leaders.map(({ offset }) => offset));
      // After a failover, the offsets may belong to other users.
      redis.checkUninterrupted(interruptions);
      const isUserNew = !own && userId !== undefined && ids.includes(userId);
      if (ids.length < leaders.length || isUserNew) return AGAIN;

      let rank = 0;
      const entries = leaders.map(({ score }, index) => {
        if (score !== leaders[index - 1]?.score) rank = index + 1;
        return { userId: ids[index]!, score, rank };
      });
      const user = own?.score ? { score: own.score, rank: ahead + 1 } : { score: 0, rank: null };
      return userId === undefined ? { entries } : { entries, user };
    });
  }

  /** Undefined for a string id that was never seen. */
  private async scoreOf(tally: Tally, userId: UserId, signal?: AbortSignal): Promise<Scored | undefined> {
    const [offset] = await this.base.userIds.find([userId]);
    if (offset === undefined) return undefined;
    const digits = await this.reader.contains(tally, [offset], signal);
    return { offset, score: sumOf(digits.map(([isSet], place) => Number(isSet) << place)) };
  }

  /** The best users of all shards, and how many users are ahead of `own`. */
  private async leadersOf(
    tally: Tally,
    limit: number,
    own: Scored | undefined,
    signal?: AbortSignal,
  ): Promise<{ leaders: Scored[]; ahead: number }> {
    let [leaders, ahead] = [own?.score ? [own] : [], 0];
    await this.reader.scan(
      tally,
      async (stretches, firstOffset) => {
        // A tie with the last place is enough, since that user may come from a later shard.
        const ranking = new Ranking(limit, (leaders[limit - 1]?.score ?? 1) - 1, own);
        for await (const digits of stretches) ranking.add(digits, firstOffset);
        return ranking;
      },
      (ranking) => {
        leaders = bestOf([...leaders, ...ranking.best], limit);
        ahead += ranking.ahead;
      },
      signal,
    );
    return { leaders, ahead };
  }
}
