import { createHash } from 'node:crypto';
import type { Day } from '../../../calendar/day';
import { childrenFirst } from '../../../evaluator/walk';
import { daysChanging, nameOf, type StoredSet } from '../../../sets/stored-set';
import { type Combination, type Lookup, or, type UserSet } from '../../../sets/user-set';
import { forEachInTurns } from '../../../turns';

export const operandsOf = (set: UserSet): readonly UserSet[] => ('operands' in set ? set.operands : []);

/** A hash of some sets, as asked on a day. The same request always builds them alike, and so gets the same hash. */
export async function hashOf(sets: readonly UserSet[], today: Day, signal?: AbortSignal): Promise<string> {
  const hash = createHash('sha256').update(`${today}:`);
  const numbers = new Map<UserSet, number>();
  const numbersOf = (some: readonly UserSet[]): string => some.map((set) => numbers.get(set)).join();
  await forEachInTurns(childrenFirst(sets, operandsOf), signal, (set) => {
    hash.update('operands' in set ? `${set.kind}(${numbersOf(set.operands)})` : nameOf(set));
    if (set.kind === 'lookup') hash.update(`[${set.name}]`);
    numbers.set(set, numbers.size);
  });
  return hash.update(numbersOf(sets)).digest('base64');
}

/** A stored set, or only those of its sources that are open days, or only the others. */
export interface SetPart {
  whole: StoredSet;
  takes: 'all' | 'open' | 'finished';
}

/**
 * A question's sets, divided at the start of today. A set is open if today's visits can change it, and
 * finished otherwise. Finished sets change too, but rarely.
 */
export class Question {
  /** Equal to the sets that were asked for, and built so that few finished sets meet open ones. */
  sets: UserSet[] = [];
  /** The positions of the open ones among `sets`. */
  openPositions: number[] = [];
  /** Whether an open set is partly made of finished ones. With their bitmaps, only open days need to be read. */
  isMixed = false;
  readonly finishedParts = new Map<StoredSet, SetPart>();
  readonly openParts = new Map<StoredSet, SetPart>();
  private readonly open = new Set<UserSet>();

  /** The stored sets behind all parts, and those behind the open ones. */
  readonly stored: StoredSet[] = [];
  readonly openStored: StoredSet[] = [];

  private constructor(
    readonly asked: readonly UserSet[],
    readonly today: Day,
  ) {}

  static async of(sets: readonly UserSet[], today: Day, signal: AbortSignal): Promise<Question> {
    const question = new Question(sets, today);
    const rebuilt = new Map<UserSet, UserSet>();
    const rebuild = (some: readonly UserSet[]): UserSet[] => some.map((set) => rebuilt.get(set)!);
    await forEachInTurns(childrenFirst(sets, operandsOf), signal, (set) => {
      const equal =
        'operands' in set
          ? question.combine({ ...set, operands: rebuild(set.operands) })
          : question.divide(set);
      rebuilt.set(set, equal);
    });
    question.sets = rebuild(sets);
    question.openPositions = question.sets.flatMap((set, position) =>
      question.open.has(set) ? position : [],
    );
    return question;
  }

  /** For `sets` and all that they are made of. */
  isOpen(set: UserSet): boolean {
    return this.open.has(set);
  }

  private divide(whole: StoredSet): UserSet {
    this.stored.push(whole);
    const days = daysChanging(whole);
    const isOpen = days !== undefined && days.to >= this.today;
    if (isOpen && days.from < this.today) {
      const finished = this.addPart(this.finishedParts, { whole, takes: 'finished' });
      return this.combine(
        or(finished, this.addPart(this.openParts, { whole, takes: 'open' })) as Combination,
      );
    }
    return this.addPart(isOpen ? this.openParts : this.finishedParts, { whole, takes: 'all' });
  }

  /** Returns a new set, which stands for the part. */
  private addPart(parts: Map<StoredSet, SetPart>, part: SetPart): StoredSet {
    const set = { ...part.whole };
    parts.set(set, part);
    if (parts === this.openParts) {
      this.open.add(set);
      this.openStored.push(part.whole);
    }
    return set;
  }

  private combine(set: Combination | Lookup): UserSet {
    const { kind, operands } = set;
    const open = operands.filter((operand) => this.open.has(operand));
    if (open.length === 0 || kind === 'lookup') return set;
    const finished = operands.filter((operand) => !this.open.has(operand));
    // So the union of 29 finished days and today needs one bitmap, and not 29.
    if (finished.length > 1) return this.combine({ kind, operands: [{ kind, operands: finished }, ...open] });
    this.isMixed ||= finished.length > 0;
    this.open.add(set);
    return set;
  }
}
