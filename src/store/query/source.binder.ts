import { Inject, Injectable } from '@nestjs/common';
import { LIMITS } from '../../config/limits';
import { Settings } from '../../config/settings';
import { grouped, InputError } from '../../errors';
import type { Source, SourcesOf } from '../../evaluator/plan';
import type { ShardKeys } from '../../layout/keys';
import { ANY_EVENT, END_OF_TIME, type StoredSet } from '../../sets/user-set';
import { Catalog } from '../catalog/catalog';
import { FormatRecord } from '../format/format.record';
import { STORED_KINDS, type StoredKind } from '../stored.kind';

const coversAllEvents = (set: StoredSet): boolean =>
  set.kind === 'anyone' || ('event' in set && set.event === ANY_EVENT);

/** Finds the sources that hold a query's stored sets in one shard, of whatever kind they are. */
@Injectable()
export class SourceBinder {
  constructor(
    private readonly catalog: Catalog,
    private readonly format: FormatRecord,
    private readonly settings: Settings,
    @Inject(STORED_KINDS) private readonly kinds: StoredKind[],
  ) {}

  async bind(shard: ShardKeys, sets: readonly StoredSet[]): Promise<SourcesOf> {
    const parts = await this.partsOf(shard, sets.filter(coversAllEvents));
    const all = parts.size === 0 ? sets : sets.flatMap((set) => parts.get(set) ?? set);
    const [bound] = await Promise.all([
      Promise.all(this.kinds.flatMap((kind) => kind.bind?.(shard, all) ?? [])),
      this.format.checkIn(shard),
    ]);
    // This runs for each day of each shard, where `flatMap` took a tenth of a count's time.
    return (set) => {
      const sources: Source[] = [];
      for (const part of parts.get(set) ?? [set]) {
        for (const sourcesOf of bound) for (const source of sourcesOf(part)) sources.push(source);
      }
      return sources;
    };
  }

  /** Writes out sets that cover all events, as one set for each. Equal sets share their parts. */
  private async partsOf(shard: ShardKeys, sets: readonly StoredSet[]): Promise<Map<StoredSet, StoredSet[]>> {
    if (sets.length === 0) return new Map();
    const events = [...new Set([...(await this.catalog.eventsIn(shard)), ...this.settings.adoptedEvents])];
    const distinct = new Map(sets.map((set) => [JSON.stringify(set), set]));
    if (distinct.size * events.length > LIMITS.anyEventDays) {
      throw new InputError(
        `With the event *, the limit is ${grouped(LIMITS.anyEventDays)} days of all events together, and this ` +
          `needs ${grouped(distinct.size)} days of ${grouped(events.length)} events; ask for fewer days`,
      );
    }
    const writeOut = (set: StoredSet): StoredSet[] =>
      'event' in set
        ? events.map((event) => ({ ...set, event }))
        : [set, ...events.map((event): StoredSet => ({ kind: 'history', event, before: END_OF_TIME }))];
    const parts = new Map([...distinct].map(([name, set]) => [name, writeOut(set)]));
    return new Map(sets.map((set) => [set, parts.get(JSON.stringify(set))!]));
  }
}
