import { Inject, Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import { checkDaysOfAllEvents } from '../../config/limits';
import type { Source, SourcesOf } from '../../evaluator/plan';
import type { ShardKeys } from '../base/keys';
import { groupBy } from '../../lists';
import { ANY_EVENT, END_OF_TIME, type StoredSet } from '../../sets/user-set';
import { Catalog, forEachEvent } from '../base/catalog/catalog';
import { FormatRecord } from '../base/format/format-record';
import { STORED_KINDS, type StoredKind } from '../kinds/kind';

/** So many days are bound in a few milliseconds. A history weighs more, since it is many keys. */
const DAYS_PER_STEP = 2_000;
const DAYS_PER_HISTORY = 50;

const coversAllEvents = (set: StoredSet): boolean =>
  set.kind === 'anyone' || ('event' in set && set.event === ANY_EVENT);

/** Finds the sources that hold a query's stored sets in one shard, of whatever kind they are. */
@Injectable()
export class SourceBinder {
  constructor(
    private readonly catalog: Catalog,
    private readonly format: FormatRecord,
    @Inject(STORED_KINDS) private readonly kinds: StoredKind[],
  ) {}

  async bind(shard: ShardKeys, sets: readonly StoredSet[]): Promise<SourcesOf> {
    const [sourcesOf, ofAllEvents] = await Promise.all([
      bindKinds(
        this.kinds,
        shard,
        sets.filter((set) => !coversAllEvents(set)),
      ),
      this.bindAllEvents(shard, sets.filter(coversAllEvents)),
      this.format.checkIn(shard),
    ]);
    return (set) => ofAllEvents.get(set) ?? sourcesOf(set);
  }

  /** Equal sets share their sources. */
  private async bindAllEvents(
    shard: ShardKeys,
    sets: readonly StoredSet[],
  ): Promise<Map<StoredSet, Source[]>> {
    const sources = new Map<StoredSet, Source[]>();
    if (sets.length === 0) return sources;
    const distinct = [...groupBy(sets, (set) => JSON.stringify(set)).values()].map((equal) => {
      const shared: Source[] = [];
      for (const set of equal) sources.set(set, shared);
      return equal[0]!;
    });
    const events = await this.catalog.anyEventsIn(shard);

    const byParts = this.kinds.filter((kind) => !kind.bindAllEvents);
    for (const step of inSteps(partsOf(distinct, await this.daysToRead(byParts, shard, distinct, events)))) {
      const sourcesOf = await bindKinds(
        byParts,
        shard,
        step.map(({ part }) => part),
      );
      for (const { whole, part } of step) sources.get(whole)!.push(...sourcesOf(part));
    }
    for (const kind of this.kinds) {
      const sourcesOf = await kind.bindAllEvents?.(shard, distinct, events);
      if (sourcesOf) for (const set of distinct) sources.get(set)!.push(...sourcesOf(set));
    }
    return sources;
  }

  /** For each event, those of the sets' days that some kinds may hold. */
  private async daysToRead(
    kinds: readonly StoredKind[],
    shard: ShardKeys,
    sets: readonly StoredSet[],
    events: readonly string[],
  ): Promise<Map<string, readonly Day[]>> {
    const named = sets.flatMap((set) => (set.kind === 'day' ? set.day : []));
    const range = { from: Math.min(...named), to: Math.max(...named) };
    const days = new Map(events.map((event) => [event, named]));
    let total = events.length * (sets.length - named.length);
    await forEachEvent(events, undefined, async (event) => {
      if (!this.catalog.readsUnlisted(event, events.length * named.length)) {
        const lists = kinds.flatMap((kind) => kind.dayList?.(shard, event) ?? []);
        const listed = new Set(await this.catalog.daysInLists(lists, range));
        days.set(
          event,
          named.filter((day) => listed.has(day)),
        );
      }
      checkDaysOfAllEvents((total += days.get(event)!.length));
    });
    return days;
  }
}

async function bindKinds(
  kinds: readonly StoredKind[],
  shard: ShardKeys,
  sets: readonly StoredSet[],
): Promise<SourcesOf> {
  const bound = await Promise.all(kinds.flatMap((kind) => kind.bind?.(shard, sets) ?? []));
  // This runs for each day of each shard, where `flatMap` took a tenth of a count's time.
  return (set) => {
    const sources: Source[] = [];
    for (const sourcesOf of bound) for (const source of sourcesOf(set)) sources.push(source);
    return sources;
  };
}

interface Part {
  whole: StoredSet;
  part: StoredSet;
}

function* partsOf(
  sets: readonly StoredSet[],
  daysByEvent: ReadonlyMap<string, readonly Day[]>,
): Generator<Part> {
  const byDay = new Map(sets.flatMap((set) => (set.kind === 'day' ? [[set.day, set]] : [])));
  const histories = sets.filter(({ kind }) => kind !== 'day');
  // A user with only a trait is somebody too.
  for (const whole of histories) if (whole.kind === 'anyone') yield { whole, part: whole };
  for (const [event, days] of daysByEvent) {
    for (const day of days) yield { whole: byDay.get(day)!, part: { kind: 'day', event, day } };
    for (const whole of histories) {
      yield {
        whole,
        part: { kind: 'history', event, before: whole.kind === 'history' ? whole.before : END_OF_TIME },
      };
    }
  }
}

function* inSteps(parts: Iterable<Part>): Generator<Part[]> {
  let [step, days]: [Part[], number] = [[], 0];
  for (const one of parts) {
    step.push(one);
    days += one.part.kind === 'day' ? 1 : DAYS_PER_HISTORY;
    if (days < DAYS_PER_STEP) continue;
    yield step;
    [step, days] = [[], 0];
  }
  if (step.length > 0) yield step;
}
