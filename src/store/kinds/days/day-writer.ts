import { Injectable } from '@nestjs/common';
import type { EventDay } from '../../../layout/day.pattern';
import { Keys } from '../../base/keys';
import { Layout } from '../../../users/layout';
import type { Argument } from '../../../redis/connection';
import { loadScript, type Script } from '../../../redis/script';
import { ExistingKeys } from '../../base/adoption/existing-keys';
import { Catalog } from '../../base/catalog/catalog';
import { ShardWriter } from '../../base/write';
import { FORMAT_WITH_MOVES } from '../../base/changes';
import { type Claim, encodeClaims } from '../../days/claims';
import type { Lease } from './lease';

/** A letter for each bit: `ADDED`, `REFUSED`, or another for a repeat. */
export type Outcomes = string;
export const ADDED = 'a';
export const REFUSED = 'r';

type RecordScript = Script<Outcomes | null>;

const RECORD_BITS: RecordScript = loadScript(`${__dirname}/../../days`, 'record-bits');
const RECORD_BYTES: RecordScript = loadScript(`${__dirname}/../../days`, 'record-bytes');
const RECORD_CLAIMS: RecordScript = loadScript(`${__dirname}/../../days`, 'record-claims');

export interface WrittenDay extends EventDay {
  /** The users of a dropped day go to its event's "seen earlier". */
  isDropped?: boolean;
  /** Lets string ids be written by their offsets alone. A write that finds it lapsed marks it so, and sets nothing. */
  lease?: Lease;
}

export interface DayTarget extends WrittenDay {
  shard: number;
  /** The highest bit of the whole batch, so that the key grows once. */
  highestBit: number;
}

/** Sets bits in one day of one shard. Each call is one script. */
@Injectable()
export class DayWriter {
  constructor(
    private readonly writer: ShardWriter,
    private readonly keys: Keys,
    private readonly layout: Layout,
    private readonly catalog: Catalog,
    private readonly existing: ExistingKeys,
  ) {}

  /** The bits go as one argument, which costs both sides far less than one for each. */
  setBits(target: DayTarget, bits: readonly number[]): Promise<Outcomes> {
    return this.writeUnclaimed(RECORD_BITS, target, [JSON.stringify(bits.map(String))]);
  }

  /** Adds the bits of a stretch that begins at the byte `start`. */
  async mergeBytes(target: DayTarget, start: number, bytes: Buffer): Promise<void> {
    await this.writeUnclaimed(RECORD_BYTES, target, [start, bytes]);
  }

  /** Refuses the users whose offsets are no longer theirs. */
  claimBits(target: DayTarget, claims: readonly Claim[], bits: readonly number[]): Promise<Outcomes> {
    const { hashes, json } = encodeClaims(claims, bits.map(String));
    return this.write(RECORD_CLAIMS, target, hashes, [json]);
  }

  /** Makes room for a day's event before its first bit, or refuses it. */
  async register(eventDay: EventDay): Promise<void> {
    await this.existing.checkBeforeOwning(eventDay);
    await this.catalog.admit(eventDay.event);
  }

  private async writeUnclaimed(
    script: RecordScript,
    target: DayTarget,
    payload: Argument[],
  ): Promise<Outcomes> {
    const { lease, shard } = target;
    if (!lease) return this.write(script, target, [], payload);
    const args = [...payload, ...lease.proofIn(shard)];
    const outcomes = await this.write(script, target, [this.keys.shard(shard).leases], args);
    if (outcomes === REFUSED) lease.hasLapsed = true;
    return outcomes;
  }

  private write(
    script: RecordScript,
    { event, day, isDropped, shard: index, highestBit }: DayTarget,
    moreKeys: readonly string[],
    payload: readonly Argument[],
  ): Promise<Outcomes> {
    const shard = this.keys.shard(index);
    const target = isDropped
      ? [shard.droppedDays(event), shard.seenEarlier(event)]
      : [shard.days(event), shard.day(event, day)];
    return this.writer.write({
      shard,
      script,
      keys: [shard.events, shard.changes, ...target, ...shard.temporary, ...moreKeys, shard.packed(event)],
      args: [event, day, this.layout.bytesToAllocate(highestBit), ...payload],
      ...(isDropped && { version: FORMAT_WITH_MOVES }),
      register: () => this.register({ event, day }),
    });
  }
}
