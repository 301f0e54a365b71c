import { Injectable } from '@nestjs/common';
import { SegmentResolver } from '../analytics/segments/segment-resolver';
import { type Subject, Warnings } from '../analytics/warnings';
import { suggestionFor } from '../analytics/warnings/suggestion';
import { LIMITS } from '../config/limits';
import { grouped, InputError, NotFoundError, quoted } from '../errors';
import { Operation } from '../operations/operation.decorator';
import { SnapshotReporter } from '../rollup/snapshot.reporter';
import { SnapshotService } from '../rollup/snapshot.service';
import { type Definition, SavedSegments } from '../store/saved/saved.segments';
import { Dependents } from './dependents';
import {
  SavedDefinition,
  type SavedList,
  SavedPath,
  type SavedReceipt,
  type SavedSegment,
} from './saved.dto';

@Injectable()
export class SavedService {
  constructor(
    private readonly saved: SavedSegments,
    private readonly resolver: SegmentResolver,
    private readonly dependents: Dependents,
    private readonly warnings: Warnings,
    private readonly snapshots: SnapshotService,
    private readonly reporter: SnapshotReporter,
  ) {}

  @Operation(SavedPath, SavedDefinition)
  async saveSegment(input: SavedPath & SavedDefinition): Promise<SavedReceipt> {
    const { name, segment, description = null, rollup = false } = input;
    const definition = { name, segment, description, rollup };
    let subjects: Subject[] = [];
    await this.saved.change(name, definition, async () => {
      ({ subjects } = await this.resolver.resolve(segment, { savedAs: name }));
      await this.checkRoomFor(definition);
      return this.dependents.checkChange(definition);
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

  @Operation(SavedPath)
  async deleteSavedSegment({ name }: SavedPath): Promise<void> {
    if (await this.saved.get(name)) {
      await this.saved.change(name, undefined, () => this.dependents.checkDeletion(name).then(() => []));
    }
    await this.snapshots.rebuild(name);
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

  private async replyOf({ name, segment, description, rollup }: Definition): Promise<SavedSegment> {
    return { name, segment, description, rollup: rollup ? await this.reporter.stateOf(name) : null };
  }
}
