import pMap from 'p-map';
import { chunksOf } from '../../../lists';
import type { RedisConnection } from '../../../redis/connection';
import { loadScripts, type Script, type ScriptArgs } from '../../../redis/script';
import type { Trait } from '../../../sets/stored-set';
import type { Keys } from '../../base/keys';
import lua from './value-dictionary.lua';

/** Why a dictionary gave no numbers: its trait is gone, it has lost a part, or one of the `Bounds` is in the way. */
type Obstacle = 'deleted' | 'damaged' | 'trait' | 'all';

type Numbers = number[] | Obstacle;

const SCRIPTS = loadScripts<{ find: Numbers; add: Numbers }>(lua);

/** So many of a trait's values are listed in its records. The format fixes this, and the size of a page. */
export const LISTED_VALUES = 1_000;
const VALUES_PER_PAGE = 100;

/** Each of these keeps a step to a few milliseconds. */
const VALUES_PER_SCRIPT = 200;
const PAGES_PER_READ = 50;

interface Bounds {
  /** The highest number that may be given out. */
  maxSize: number;
  /** How many values all dictionaries may hold together. Default: any. */
  maxInAll?: number;
}

const pageOf = (number: number): number => Math.floor((number - LISTED_VALUES - 1) / VALUES_PER_PAGE);

/** The values that a trait's list has no room for: pages give a number's value, and buckets a value's number. */
export class ValueDictionary {
  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
  ) {}

  /** The number of each value; 0 for one that it lacks. */
  find(trait: Trait, values: readonly string[]): Promise<Numbers> {
    return this.run(SCRIPTS.find, trait, values);
  }

  /** As `find`, but new values get numbers. They must be distinct and not listed; an empty one skips a number. */
  add(trait: Trait, values: readonly string[], bounds: Bounds): Promise<Numbers> {
    return this.run(SCRIPTS.add, trait, values, { ...bounds });
  }

  /** The value of each number, listed or not. Undefined if any is missing. */
  async read(trait: Trait, numbers: readonly number[]): Promise<string[] | undefined> {
    const wanted = new Set(numbers.filter((number) => number > LISTED_VALUES).map(pageOf));
    const pages = await this.readPages(trait, [...wanted]);
    const values = numbers.map((number) =>
      number > LISTED_VALUES
        ? pages[pageOf(number)]![(number - LISTED_VALUES - 1) % VALUES_PER_PAGE]
        : trait.values[number - 1],
    );
    return values.every((value) => value !== undefined) ? values : undefined;
  }

  /** The length of its pages and buckets. */
  async bytes(trait: Trait): Promise<number> {
    return Number(await this.redis.run((client) => client.hget(this.keysOf(trait).pages, 'bytes')));
  }

  keysOf({ id }: Trait): Record<'known' | 'counts' | 'pages' | 'buckets', string> {
    return {
      known: this.keys.of('knownTraits'),
      counts: this.keys.besideTraits('valueCounts'),
      pages: this.keys.besideTraits('valuePages', id),
      buckets: this.keys.besideTraits('valueBuckets', id),
    };
  }

  /** Each page's values, at the page's index. */
  private async readPages(trait: Trait, wanted: readonly number[]): Promise<string[][]> {
    const [key, pages] = [this.keysOf(trait).pages, new Array<string[]>(Math.max(-1, ...wanted) + 1)];
    const readSome = async (some: number[]): Promise<void> => {
      const texts = await this.redis.run((client) => client.hmget(key, ...some.map(String)));
      // A value ends with its newline, so one that is cut short does not count.
      texts.forEach((text, index) => (pages[some[index]!] = (text ?? '').split('\n').slice(0, -1)));
    };
    await pMap(chunksOf(wanted, PAGES_PER_READ), readSome, { concurrency: 2 });
    return pages;
  }

  /** It runs the script at least once, so that no values still check the dictionary. */
  private async run(
    script: Script<Numbers>,
    trait: Trait,
    all: readonly string[],
    bounds?: ScriptArgs,
  ): Promise<Numbers> {
    const args = { id: trait.id, name: trait.name, listed: LISTED_VALUES, perPage: VALUES_PER_PAGE };
    const numbers: number[] = [];
    do {
      const values = all.slice(numbers.length, numbers.length + VALUES_PER_SCRIPT);
      const reply = await this.redis.script(script, this.keysOf(trait), { ...args, ...bounds, values });
      if (typeof reply === 'string') return reply;
      numbers.push(...reply);
    } while (numbers.length < all.length);
    return numbers;
  }
}
