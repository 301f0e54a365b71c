import { Injectable } from '@nestjs/common';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { SegmentResolver } from '../analytics/segments/segment-resolver';
import { ConflictError, InputError, quoted } from '../errors';
import { type Definition, SavedSegments } from '../store/saved/saved.segments';

const MAX_LISTED_NAMES = 10;

/** Refuses a change of one saved segment that would break those that refer to it. */
@Injectable()
export class Dependents {
  constructor(
    private readonly saved: SavedSegments,
    private readonly resolver: SegmentResolver,
  ) {}

  async checkDeletion(name: string): Promise<void> {
    const referrers = referrersIn(await this.saved.all()).get(name);
    if (!referrers) return;
    const listed = referrers.slice(0, MAX_LISTED_NAMES).map((referrer) => quoted(referrer));
    throw new ConflictError(
      `The saved segment ${quoted(name)} is used by ${listed.join(', ')}; change or delete those first`,
    );
  }

  /** Returns the names of those that change with it. */
  async checkChange({ name, segment }: Definition): Promise<string[]> {
    if (!(await this.saved.get(name))) return [];
    const all = await this.saved.all();
    const before = new Map(all.map((definition) => [definition.name, definition.segment]));
    const after = new Map(before).set(name, segment);
    const dependents = [...dependentsOf(name, all)];
    for (const dependent of dependents) {
      const refusal = await this.refusalOf(dependent, after);
      // One whose range has outgrown a limit with time must not hold up the change.
      if (refusal && !(await this.refusalOf(dependent, before))) {
        throw new InputError(`segment would break a saved segment that uses it: ${refusal.message}`);
      }
    }
    return dependents;
  }

  private async refusalOf(name: string, definitions: Map<string, unknown>): Promise<InputError | undefined> {
    await nextTurn();
    try {
      await this.resolver.resolve(definitions.get(name), { field: quoted(name), definitions });
      return undefined;
    } catch (error) {
      if (error instanceof InputError) return error;
      throw error;
    }
  }
}

/** Those that refer to a name, directly or through others. */
function dependentsOf(name: string, all: readonly Definition[]): Set<string> {
  const referrers = referrersIn(all);
  const dependents = new Set(referrers.get(name));
  for (const dependent of dependents)
    referrers.get(dependent)?.forEach((referrer) => dependents.add(referrer));
  return dependents;
}

/** For each name, the saved segments that refer to it directly. */
function referrersIn(all: readonly Definition[]): Map<string, string[]> {
  const referrers = new Map<string, string[]>();
  for (const { name, segment } of all) {
    for (const used of new Set(referencesIn(segment))) {
      (referrers.get(used) ?? referrers.set(used, []).get(used)!).push(name);
    }
  }
  return referrers;
}

function referencesIn(part: unknown): string[] {
  if (typeof part !== 'object' || part === null) return [];
  return 'saved' in part ? [part.saved as string] : Object.values(part).flatMap(referencesIn);
}
