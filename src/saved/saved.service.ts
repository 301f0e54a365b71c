import { Injectable } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { SegmentResolver } from '../analytics/segments/segment-resolver';
import { type Subject, suggestionFor, Warnings } from '../analytics/warnings';
import { LIMITS } from '../config/limits';
import { ConflictError, grouped, InputError, NotFoundError, OutdatedError, quoted } from '../errors';
import { entryOf } from '../lists';
import { Operation } from '../operations/operation.decorator';
import { SnapshotService } from '../rollup/snapshot.service';
import { type Definition, SavedSegments } from '../store';
import { nextTurn } from '../timers';
import {
  SavedDefinition,
  SavedDeletion,
  type SavedList,
  SavedPath,
  type SavedReceipt,
  type SavedSegment,
} from './saved.dto';

const MAX_LISTED_NAMES = 10;

/** Keeps segments under names, and refuses a change of one that would break those that refer to it. */
@Injectable()
export class SavedService {
  constructor(
    private readonly saved: SavedSegments,
    private readonly resolver: SegmentResolver,
    private readonly warnings: Warnings,
    private readonly snapshots: SnapshotService,
  ) {}

  @Operation(SavedPath, SavedDefinition)
  async saveSegment(input: SavedPath & SavedDefinition): Promise<SavedReceipt> {
    const { name, segment, description = null, rollup = false, ifVersion } = input;
    const definition = { name, segment, description, rollup, version: randomUUID() };
    let subjects: Subject[] = [];
    await this.saved.change(name, definition, async () => {
      await this.checkVersion(name, ifVersion);
      ({ subjects } = await this.resolver.resolve(segment, { savedAs: name }));
      await this.checkRoomFor(definition);
      return this.checkChange(definition);
    });
    await this.snapshots.rebuild(name);
    return this.warnings.attach(subjects, this.replyOf(definition));
  }

  @Operation()
  async listSavedSegments(): Promise<SavedList> {
    const segments: SavedSegment[] = [];
    for (const definition of await this.saved.all()) segments.push(await this.replyOf(definition));
    return { segments };
  }

  @Operation(SavedPath)
  async getSavedSegment({ name }: SavedPath): Promise<SavedSegment> {
    const definition = await this.saved.get(name);
    if (definition) return this.replyOf(definition);
    throw new NotFoundError(
      `There is no saved segment ${quoted(name)}${suggestionFor(name, await this.saved.names())}`,
    );
  }

  @Operation(SavedPath, SavedDeletion)
  async deleteSavedSegment({ name, ifVersion }: SavedPath & SavedDeletion): Promise<void> {
    if (ifVersion !== undefined || (await this.saved.get(name))) {
      await this.saved.change(name, undefined, async () => {
        await this.checkVersion(name, ifVersion);
        await this.checkDeletion(name);
        return [];
      });
    }
    await this.snapshots.rebuild(name);
  }

  /** Null expects that there is no such segment, and undefined expects nothing. */
  private async checkVersion(name: string, expected: string | null | undefined): Promise<void> {
    if (expected === undefined) return;
    const version = (await this.saved.get(name))?.version ?? null;
    if (version === expected) return;
    const segment = `saved segment ${quoted(name)}`;
    if (version === null) {
      throw new OutdatedError(`There is no ${segment}; it may have been deleted since it was read`);
    }
    throw new OutdatedError(
      expected === null
        ? `There is already a ${segment}; choose another name, or read it and give its version as ifVersion`
        : `The ${segment} has been changed since it was read; read it again, and give its new version as ifVersion`,
    );
  }

  private async checkRoomFor({ name, segment, rollup }: Definition): Promise<void> {
    if (Buffer.byteLength(JSON.stringify(segment)) > LIMITS.savedSegmentBytes) {
      throw new InputError(
        `segment is past the limit of ${LIMITS.savedSegmentBytes / 1024} KiB for a saved one`,
      );
    }
    if ((await this.saved.names()).filter((other) => other !== name).length >= LIMITS.savedSegments) {
      throw new InputError(`The limit is ${grouped(LIMITS.savedSegments)} saved segments; delete one first`);
    }
    if (
      rollup &&
      (await this.saved.rollups()).filter((other) => other.name !== name).length >= LIMITS.savedRollups
    ) {
      throw new InputError(
        `The limit is ${LIMITS.savedRollups} saved segments with rollup; save one without it first`,
      );
    }
  }

  private async checkDeletion(name: string): Promise<void> {
    const referrers = referrersIn(await this.saved.all()).get(name);
    if (!referrers) return;
    const listed = referrers.slice(0, MAX_LISTED_NAMES).map((referrer) => quoted(referrer));
    throw new ConflictError(
      `The saved segment ${quoted(name)} is used by ${listed.join(', ')}; change or delete those first`,
    );
  }

  /** Returns the names of the saved segments that change with it. */
  private async checkChange({ name, segment }: Definition): Promise<string[]> {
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

  private async replyOf({ name, version, segment, description, rollup }: Definition): Promise<SavedSegment> {
    return {
      name,
      version,
      segment,
      description,
      rollup: rollup ? await this.snapshots.stateOf(name) : null,
    };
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
      entryOf(referrers, used, Array).push(name);
    }
  }
  return referrers;
}

function referencesIn(part: unknown): string[] {
  if (typeof part !== 'object' || part === null) return [];
  return 'saved' in part ? [part.saved as string] : Object.values(part).flatMap(referencesIn);
}
