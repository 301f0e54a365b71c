import { Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import { Settings } from '../../config/settings';
import { OWN } from '../base/day-names';
import { Keys } from '../base/keys';

/** Those of Rollcall's keys that change often, and on which no set depends. Any other may matter. */
const IRRELEVANT =
  /^rollcall:(changes$|next-offset$|ids:|offsets:|scratch:|stamp:|build:|draft:|eraser:|rollup)/;

export interface Place {
  /** Undefined for a key that belongs to no shard. */
  shard?: number;
  /** Set for a day key. */
  day?: Day;
}

/** Says which keys an answer may depend on. */
@Injectable()
export class TrackedKeys {
  /** Redis reports the keys that begin with one of these. */
  readonly prefixes: string[];
  readonly steadyKey: string;

  constructor(
    private readonly settings: Settings,
    private readonly keys: Keys,
  ) {
    const starts = [...new Set([OWN, ...(settings.layout === 'sharded' ? ['{'] : keys.dayNames.starts)])];
    this.prefixes = starts
      .filter((start) => !starts.some((other) => other !== start && start.startsWith(other)))
      .map((start) => settings.keyPrefix + start);
    this.steadyKey = keys.format;
  }

  /** Whether changes are noted for a key that a source names, which is a day's or one of Rollcall's own. */
  covers(key: string): boolean {
    return !IRRELEVANT.test(this.keys.split(key)?.name ?? '') && this.isReported(key);
  }

  /** Undefined for a key whose changes are not noted. */
  placeOf(key: string): Place | undefined {
    if (!this.isReported(key)) return undefined;
    const { index: shard, name = key.slice(this.settings.keyPrefix.length) } = this.keys.split(key) ?? {};
    if (name.startsWith(OWN)) return IRRELEVANT.test(name) ? undefined : { shard };
    const day = this.keys.dayNames.parse(name)?.day;
    return day === undefined ? undefined : { shard, day };
  }

  private isReported(key: string): boolean {
    return this.prefixes.some((prefix) => key.startsWith(prefix));
  }
}
