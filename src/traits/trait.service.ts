import { Injectable } from '@nestjs/common';
import { Warnings } from '../analytics/warnings';
import { checkIdCount, LIMITS } from '../config/limits';
import { parseEventName } from '../config/names';
import { InputError } from '../errors';
import { chunksOf, sumOf } from '../lists';
import { Operation } from '../operations/operation.decorator';
import { AGAIN, retry } from '../retry';
import { byValue, withAnyValue } from '../sets/trait';
import {
  parseTraitValue,
  Reader,
  Recorder,
  TraitCatalog,
  VALUES_PER_WRITE,
  WHILE_TRAITS_GROW,
} from '../store';
import { UserIds } from '../users/user-ids';
import { type TraitList, TraitPath, type TraitReceipt, TraitUpdate, type TraitValues } from './trait.dto';

@Injectable()
export class TraitService {
  constructor(
    private readonly catalog: TraitCatalog,
    private readonly recorder: Recorder,
    private readonly reader: Reader,
    private readonly warnings: Warnings,
    private readonly userIds: UserIds,
  ) {}

  @Operation(TraitUpdate)
  async setTraits({ userIds, traits }: TraitUpdate, signal?: AbortSignal): Promise<TraitReceipt> {
    checkIdCount(userIds, LIMITS.batchIds);
    const given = Object.entries(traits).filter(([, value]) => value !== undefined);
    if (given.length > LIMITS.traits)
      throw new InputError(`traits is past the limit of ${LIMITS.traits} traits`);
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

  @Operation(TraitPath)
  getTrait({ name }: TraitPath, signal?: AbortSignal): Promise<TraitValues> {
    return retry(WHILE_TRAITS_GROW, async () => {
      const trait = await this.catalog.find(name);
      if (!trait)
        return { name, values: [], warnings: await this.warnings.about([{ trait: name, stored: trait }]) };
      const [holders, ...counts] = await this.reader.count([withAnyValue(trait), ...byValue(trait)], signal);
      if (sumOf(counts) !== holders) return AGAIN;
      const values = trait.values
        .map((value, index) => ({ value, count: counts[index]! }))
        .filter(({ count }) => count > 0)
        .sort((a, b) => b.count - a.count || (a.value < b.value ? -1 : 1));
      return { name, values };
    });
  }

  @Operation(TraitPath)
  deleteTrait({ name }: TraitPath): Promise<void> {
    return this.catalog.remove(name);
  }
}
