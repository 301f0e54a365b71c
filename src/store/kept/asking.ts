import type { Evaluator, Scope } from '../../evaluator/evaluator';
import type { UserSet } from '../../sets/user-set';
import { bytesOf, type KeptAnswer } from './answer';
import type { AnswerCache } from '../work/cache/answer-cache';
import type { Question } from '../work/cache/question';
import type { Reading } from './reading';

/** One question's bitmaps may take this share of the cache, so that it does not push out all the others. */
const SHARE_OF_CACHE = 0.5;

export type Computed = Pick<KeptAnswer, 'counts' | 'bitmaps'>;

/** One shard's sources, and what still holds of the answer that was kept for it. */
export interface Situation {
  scope: Scope;
  open: Reading;
  /** Undefined if the finished days were not looked up, because their bitmaps are at hand. */
  finished?: Reading;
  /** An answer whose finished days have not changed. */
  valid?: KeptAnswer;
  wantsBitmaps: boolean;
  lastAskedAt?: number;
}

/** One asking of a question: in each shard, it computes what cannot be reused. */
export class Asking {
  private readonly meetings: UserSet[];
  /** The bytes that this question's bitmaps may still take. */
  private room: number;

  constructor(
    readonly question: Question,
    private readonly evaluator: Evaluator,
    private readonly cache: AnswerCache,
  ) {
    this.meetings = [...question.meetings];
    this.room = cache.maxBytes * SHARE_OF_CACHE;
  }

  reuse(answer: KeptAnswer): Computed {
    this.room -= bytesOf(answer.bitmaps);
    return answer;
  }

  async compute(situation: Situation): Promise<Computed> {
    const { valid, finished, wantsBitmaps, lastAskedAt } = situation;
    if (valid?.bitmaps) return this.fromBitmaps(valid, valid.bitmaps, situation);
    const bytes = this.meetings.length * finished!.longestBytes;
    const fits = (): boolean => bytes <= this.room && this.cache.hasRoom(bytes, lastAskedAt);
    if (wantsBitmaps && this.meetings.length > 0 && fits()) return this.withBitmaps(bytes, situation);

    const counts = await this.evaluator.count(this.wanted(this.question.asked, valid), situation.scope);
    const bitmaps = this.meetings.length === 0 ? [] : undefined;
    return { counts: this.merged(counts, valid), bitmaps };
  }

  private async fromBitmaps(
    valid: KeptAnswer,
    bitmaps: readonly Uint8Array[],
    situation: Situation,
  ): Promise<Computed> {
    this.reuse(valid);
    const known = new Map(this.meetings.map((set, index) => [set, bitmaps[index]!]));
    const counts = await this.evaluator.count(this.wanted(this.question.sets, valid), {
      ...scopeOf(situation),
      known,
    });
    return { counts: this.merged(counts, valid), bitmaps };
  }

  private async withBitmaps(mostBytes: number, situation: Situation): Promise<Computed> {
    const { valid } = situation;
    this.room -= mostBytes;
    const { counts, bitmaps } = await this.cache.reserve(mostBytes, () =>
      this.evaluator.countAndFetch(this.wanted(this.question.sets, valid), this.meetings, scopeOf(situation)),
    );
    this.room += mostBytes - bytesOf(bitmaps);
    return { counts: this.merged(counts, valid), bitmaps };
  }

  /** If the kept answer still holds, only the sets that include today need counting. */
  private wanted(sets: readonly UserSet[], valid?: KeptAnswer): readonly UserSet[] {
    return valid ? this.question.openPositions.map((position) => sets[position]!) : sets;
  }

  private merged(counts: readonly number[], valid?: KeptAnswer): Float64Array {
    const all = Float64Array.from(valid?.counts ?? counts);
    if (valid) this.question.openPositions.forEach((position, index) => (all[position] = counts[index]!));
    return all;
  }
}

/** Binds the question's parts, where the situation's own scope binds whole stored sets. */
function scopeOf({ scope, open, finished }: Situation): Scope {
  return { ...scope, sourcesOf: (set) => open.sources.get(set) ?? finished!.sources.get(set)! };
}
