import { Inject, Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import { Keys, type ShardKeys } from '../base/keys';
import { ExistingKeys } from '../base/adoption/existing-keys';
import { DayKeys } from '../days/day.keys';
import { Eraser } from './eraser';
import { FormatRecord } from '../base/format/format-record';
import { STORED_KINDS, type StoredKind } from '../kinds/kind';
import { Summaries } from '../kinds/derived/summaries';
import { Catalog, forEachEvent } from '../base/catalog/catalog';
import { EventDays } from './inventory';
import { KeyScanner } from '../base/catalog/scanner';
import { Shards } from '../base/catalog/shards';

interface Tidying {
  /** Default: all. */
  events?: ReadonlySet<string>;
  /** Whether a scan has just brought the lists of days up to date. */
  isListed?: boolean;
  signal?: AbortSignal;
}

/** Keeps all bookkeeping true to the keys, whoever changed them. */
@Injectable()
export class Housekeeper {
  constructor(
    private readonly format: FormatRecord,
    private readonly existing: ExistingKeys,
    private readonly keys: Keys,
    private readonly shards: Shards,
    private readonly catalog: Catalog,
    private readonly eventDays: EventDays,
    private readonly scanner: KeyScanner,
    private readonly dayKeys: DayKeys,
    private readonly summaries: Summaries,
    private readonly eraser: Eraser,
    @Inject(STORED_KINDS) private readonly kinds: StoredKind[],
  ) {}

  /** Takes in what other programs did to day keys, and rebuilds what was lost. It changes only what is wrong. */
  async repair(signal = new AbortController().signal): Promise<void> {
    await this.format.check();
    await this.shards.rediscover(signal);
    await this.existing.survey(signal);
    await this.eraser.finishAbandoned(signal);
    const pass = this.scanner.pass(signal);
    for (const kind of this.kinds) await kind.repair?.(pass);
    await this.tidy(await this.shards.list(), { isListed: true, signal });
    await this.catalog.recount();
  }

  /** The work that is due between two repairs. */
  async refresh(today: Day, signal: AbortSignal): Promise<void> {
    await this.format.check();
    await this.eraser.finishAbandoned(signal);
    for (const kind of this.kinds) await kind.refresh?.(today, signal);
  }

  /** Lists the days that other programs wrote, of the events whose names begin with `start` and are wanted. */
  async relist(start: string, isWanted: (event: string) => boolean, signal?: AbortSignal): Promise<void> {
    for (const [index, found] of await this.scanner.ownDays(signal, start)) {
      const events = [...found.keys()].filter(isWanted);
      if (events.length > 0) await this.shards.register([index]);
      await forEachEvent(events, signal, (event) =>
        this.dayKeys.relist(this.keys.shard(index), event, found.get(event)!),
      );
    }
  }

  /** After days were cleared or dropped: deletes withdrawn summaries, and forgets events with no day left. */
  async tidy(shards: ShardKeys[], { events, isListed, signal }: Tidying = {}): Promise<void> {
    const emptied = await this.shards.map(async (shard) => {
      const own = (await this.catalog.eventsIn(shard)).filter((event) => events?.has(event) ?? true);
      await forEachEvent(own, signal, (event) => this.summaries.dropWithdrawn(shard, event));
      return (await this.eventDays.spansIn(shard, own)).flatMap(({ event, days }) => (days ? [] : event));
    }, shards);
    const names = new Set(emptied.flat());
    if (names.size === 0) return;

    // A forgotten event is no longer read, so days that are in no list must be found first.
    if (!isListed)
      await this.relist(names.size === 1 ? [...names][0]! : '', (event) => names.has(event), signal);
    for (const [position, shard] of shards.entries()) {
      await forEachEvent(emptied[position]!, signal, (event) => this.eventDays.forgetIfEmpty(shard, event));
    }
    await this.catalog.recount();
  }
}
