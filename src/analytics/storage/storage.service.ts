import { Inject, Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import { sumOf } from '../../lists';
import { Operation } from '../../operations/operation.decorator';
import { RedisConnection } from '../../redis/connection';
import { Catalog, forEachEvent } from '../../store/catalog/catalog';
import { FirstRepair } from '../../store/catalog/first.repair';
import { Shards } from '../../store/catalog/shards';
import { STORED_KINDS, type StoredKind } from '../../store/stored.kind';
import { TraitKeys } from '../../store/traits/trait.keys';
import type { EventStorage, Storage } from './storage.dto';

interface EventTotal {
  days: Set<Day>;
  packedDays: Set<Day>;
  bytes: number;
}

@Injectable()
export class StorageService {
  constructor(
    private readonly redis: RedisConnection,
    private readonly shards: Shards,
    private readonly catalog: Catalog,
    @Inject(STORED_KINDS) private readonly kinds: StoredKind[],
    private readonly traitKeys: TraitKeys,
    private readonly firstRepair: FirstRepair,
  ) {}

  @Operation()
  async getStorage(): Promise<Storage> {
    await this.firstRepair.wait();
    return { events: await this.events(), traits: await this.traitKeys.sizes(), ...(await this.memory()) };
  }

  private async events(): Promise<EventStorage[]> {
    const totals = new Map<string, EventTotal>();
    await this.shards.map(async (shard) => {
      await forEachEvent(await this.catalog.eventsIn(shard), undefined, async (event) => {
        const total = totals.get(event) ?? { days: new Set(), packedDays: new Set(), bytes: 0 };
        totals.set(event, total);
        const usages = await Promise.all(this.kinds.flatMap((kind) => kind.measure?.(shard, event) ?? []));
        for (const { days = [], packedDays = [], bytes } of usages) {
          for (const day of days) total.days.add(day);
          for (const day of packedDays) total.packedDays.add(day);
          total.bytes += bytes;
        }
      });
    });
    return [...totals]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, { days, packedDays, bytes }]) => ({
        name,
        days: days.size,
        packedDays: packedDays.size,
        bytes,
      }));
  }

  private async memory(): Promise<Pick<Storage, 'usedBytes' | 'maxBytes'>> {
    const infos = await Promise.all(
      this.redis.masters().map((master) => this.redis.run(() => master.info('memory'))),
    );
    const valuesOf = (field: string): number[] =>
      infos.map((info) => Number(new RegExp(`^${field}:(\\d+)`, 'm').exec(info)?.[1] ?? 0));
    const limits = valuesOf('maxmemory');
    return { usedBytes: sumOf(valuesOf('used_memory')), maxBytes: limits.includes(0) ? null : sumOf(limits) };
  }
}
