import { Injectable } from '@nestjs/common';
import { ValuePager } from '../analytics/accounts/value-pager';
import { startOf } from '../analytics/cursor';
import { Warnings } from '../analytics/warnings';
import { checkIdCount, LIMITS } from '../config/limits';
import { parseEventName } from '../config/names';
import { chunksOf } from '../lists';
import { Operation } from '../operations/operation.decorator';
import { withAnyValue } from '../sets/trait';
import { parseTraitValue, Recorder, TraitCatalog, VALUES_PER_WRITE, ValueReader } from '../store';
import { UserIds } from '../users/user-ids';
import {
  DEFAULT_TRAIT_VALUES,
  entriesOfTraits,
  type TraitList,
  TraitPath,
  type TraitReceipt,
  TraitUpdate,
  type TraitValues,
  TraitValuesQuery,
} from './trait.dto';

@Injectable()
export class TraitService {
  constructor(
    private readonly catalog: TraitCatalog,
    private readonly recorder: Recorder,
    private readonly values: ValueReader,
    private readonly pager: ValuePager,
    private readonly warnings: Warnings,
    private readonly userIds: UserIds,
  ) {}

  @Operation(TraitUpdate)
  async setTraits({ userIds, traits }: TraitUpdate, signal?: AbortSignal): Promise<TraitReceipt> {
    checkIdCount(userIds, LIMITS.batchIds);
    const given = entriesOfTraits(traits);
    const ids = this.userIds.parseAll(userIds, 'userIds');
    const changes = given.map(([name, value]) => ({
      name: parseEventName(name, 'Each name in traits'),
      value: parseTraitValue(value, `traits.${name}`),
    }));
    // The first part numbers all the values, so a limit refuses the request before any user is changed.
    for (const some of chunksOf(ids, Math.floor(VALUES_PER_WRITE / Math.max(1, changes.length)))) {
      const assignments = changes.map(({ name, value }) => ({
        name,
        ids: some,
        values: some.map(() => value),
      }));
      await this.recorder.recordTraits(assignments, signal);
    }
    return { received: ids.length };
  }

  @Operation()
  async listTraits(): Promise<TraitList> {
    return { traits: (await this.catalog.names()).map((name) => ({ name })) };
  }

  @Operation(TraitPath, TraitValuesQuery)
  async getTrait(
    { name, search, limit = DEFAULT_TRAIT_VALUES, cursor }: TraitPath & TraitValuesQuery,
    signal?: AbortSignal,
  ): Promise<TraitValues> {
    // No day has a part in it.
    const start = startOf(cursor, { today: 0, question: [name, search] });
    const trait = await this.catalog.find(name);
    const counts = trait
      ? await this.values.usersByValue(withAnyValue(trait), trait, signal)
      : new Uint32Array();
    const page = this.pager.page({ trait, counts, search }, start, { limit, signal });
    return { name, ...(await this.warnings.attach([{ trait: name, stored: trait }], page)) };
  }

  @Operation(TraitPath)
  deleteTrait({ name }: TraitPath): Promise<void> {
    return this.catalog.remove(name);
  }
}
