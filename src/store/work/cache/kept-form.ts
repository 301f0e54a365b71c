import { childrenFirst } from '../../../evaluator/walk';
import { nameOf, type StoredSet } from '../../../sets/stored-set';
import { exactly, numbered } from '../../../sets/tally';
import { isStored, type UserSet } from '../../../sets/user-set';
import { forEachInTurns } from '../../../turns';
import { operandsOf, type Question } from './question';

/** With fewer sets than this for each open part, counting them is about as quick as finding what has changed. */
const MIN_SETS_PER_OPEN_PART = 24;

/** A question's open sets, made of open parts and of as few finished sets as can be. */
export interface KeptForm {
  sets: UserSet[];
  /** The finished sets whose bitmaps are kept. */
  finished: UserSet[];
  /** The open parts whose bitmaps are kept too, so that only the users who have changed are counted again. All, or none. */
  followed: StoredSet[];
}

export async function keptFormOf(question: Question, signal: AbortSignal): Promise<KeptForm> {
  const plain = await formOver(question, new Map(), signal);
  const runs = await runsOfCohorts(plain.finished, signal);
  if (runs.length === 0) return plain;
  const cohorts = runs.flatMap((run) => {
    const digits = numbered(run);
    return run.map((cohort, index) => [cohort, { digits, number: index + 1 }] as const);
  });
  const compact = await formOver(question, new Map(cohorts), signal);
  // Digits must save more than the one bitmap that they cost, which is the copy of today.
  return compact.finished.length + 1 < plain.finished.length ? compact : plain;
}

/** Rebuilds the open sets, with each of the cohorts read from its digits. */
async function formOver(
  question: Question,
  cohorts: ReadonlyMap<UserSet, { digits: readonly UserSet[]; number: number }>,
  signal: AbortSignal,
): Promise<KeptForm> {
  const asked = question.openPositions.map((position) => question.sets[position]!);
  // A filter or a group narrows every cohort alike, so it is kept apart from them, and once.
  const narrowsCohort = (set: UserSet): boolean =>
    cohorts.size > 0 && !cohorts.has(set) && withWiderSets(set).some((wider) => cohorts.has(wider));
  const partsOf = (set: UserSet): readonly UserSet[] =>
    question.isOpen(set) || narrowsCohort(set) ? operandsOf(set) : [];
  const [rebuilt, finished] = [new Map<UserSet, UserSet>(), new Set<UserSet>()];
  const open = new Map<string, StoredSet>();

  const rebuild = (set: UserSet): UserSet => {
    const [cohort, parts] = [cohorts.get(set), partsOf(set)];
    if (cohort) {
      for (const digit of cohort.digits) finished.add(digit);
      return exactly(cohort.digits, cohort.number);
    }
    if (!isStored(set) && parts.length > 0)
      return { ...set, operands: parts.map((part) => rebuilt.get(part)!) };
    if (isStored(set) && question.isOpen(set)) {
      // Equal open parts become one, since each is copied and compared.
      const name = nameOf(set);
      return open.get(name) ?? open.set(name, set).get(name)!;
    }
    finished.add(set);
    return set;
  };
  await forEachInTurns(childrenFirst(asked, partsOf), signal, (set) => rebuilt.set(set, rebuild(set)));

  // Cohorts are slow to read from their digits, however few they are.
  const isWorthFollowing = cohorts.size > 0 || rebuilt.size >= MIN_SETS_PER_OPEN_PART * open.size;
  return {
    sets: asked.map((set) => rebuilt.get(set)!),
    finished: [...finished],
    followed: isWorthFollowing && finished.size > 0 ? [...open.values()] : [],
  };
}

/** A set, and the ever wider ones that it is cut from: for `and(minus(a, b), c)`, also `minus(a, b)` and `a`. */
function withWiderSets(set: UserSet): UserSet[] {
  const sets = [set];
  for (const last of sets)
    if (last.kind === 'and' || last.kind === 'minus') sets.push(...last.operands.slice(0, 1));
  return sets;
}

/**
 * Finds cohorts of new users within some sets: a run in which `minus(first, seen)` is followed by
 * `minus(second, or(seen, first))`, and so on. Whatever the bitmaps hold, no user is in two cohorts of a run.
 */
async function runsOfCohorts(sets: readonly UserSet[], signal: AbortSignal): Promise<UserSet[][]> {
  const runs: UserSet[][] = [];
  /** Each run is under the set that its last cohort leaves out. */
  const bySeen = new Map<UserSet | undefined, UserSet[]>();
  const visited = new Set<UserSet>();
  await forEachInTurns(sets, signal, (set) => {
    for (const cohort of withWiderSets(set)) {
      if (cohort.kind !== 'minus' || visited.has(cohort)) continue;
      visited.add(cohort);
      const seen = cohort.operands[1]!;
      const [seenEarlier, added] = seen.kind === 'or' ? seen.operands : [];
      let run = bySeen.get(seenEarlier);
      if (run && operandsOf(run.at(-1)!)[0] === added) bySeen.delete(seenEarlier);
      else runs.push((run = []));
      run.push(cohort);
      bySeen.set(seen, run);
    }
  });
  // Two cohorts would take two digits.
  return runs.filter(({ length }) => length > 2);
}
