import { hash } from 'node:crypto';
import type { Day } from '../../calendar/day';
import { longestOf, type Source, type SourcesOf } from '../../evaluator/plan';
import type { StoredSet } from '../../sets/user-set';
import type { Stamp } from './answer.cache';
import type { Moment } from './change.log';
import type { Part } from './question';
import type { TrackedKeys } from './tracked.keys';

/** What some parts of a question read in one shard. */
export interface Reading {
  sources: Map<StoredSet, readonly Source[]>;
  stamp: Stamp;
  /** The Redis keys behind the sources; undefined if a change to one of the sources could go unnoticed. */
  keys?: string[];
  longestBytes: number;
}

export interface ReadingContext {
  sourcesOf: SourcesOf;
  readAt: Moment;
  today: Day;
  tracked: TrackedKeys;
}

const keysOf = ({ key, keys, reader }: Source): readonly string[] | undefined =>
  keys ?? (reader ? undefined : [key]);

export function readingOf(parts: ReadonlyMap<StoredSet, Part>, context: ReadingContext): Reading {
  const { sourcesOf, readAt, today, tracked } = context;
  const isOpen = (source: Source): boolean =>
    !!keysOf(source)?.some((key) => (tracked.placeOf(key)?.day ?? -Infinity) >= today);

  const sources = new Map<StoredSet, readonly Source[]>();
  for (const [set, { whole, takes }] of parts) {
    const all = sourcesOf(whole);
    sources.set(set, takes === 'all' ? all : all.filter((source) => isOpen(source) === (takes === 'open')));
  }
  const lists = [...sources.values()];
  const names = lists.map((list) => list.map(({ key, keys, bytes }) => [key, keys, bytes]));
  const all = lists.flat();
  const keys = [...new Set(all.flatMap((source) => keysOf(source)))];
  return {
    sources,
    stamp: { sources: hash('sha256', JSON.stringify(names), 'base64'), readAt },
    keys: keys.every((key): key is string => key !== undefined && !!tracked.placeOf(key)) ? keys : undefined,
    longestBytes: longestOf(all),
  };
}
