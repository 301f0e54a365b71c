import { Injectable } from '@nestjs/common';
import { closest, distance } from 'fastest-levenshtein';
import pMap from 'p-map';
import type { DayRange } from '../calendar/day';
import { Settings } from '../config/settings';
import { grouped, quoted } from '../errors';
import { groupBy } from '../lists';
import { ANY_EVENT } from '../sets/series';
import type { Trait } from '../sets/stored-set';
import { eachDay, everActive, type Where } from '../sets/user-set';
import { Inventory, TraitCatalog } from '../store';
import type { Warned } from './question.dto';

/** An event that a question names, and the days of it that the question reads. */
export interface EventSubject {
  event: string;
  range?: DayRange;
  where?: Where;
}

/** A trait that a question names. `stored` is undefined if there is no such trait. */
interface TraitSubject {
  trait: string;
  /** The values that the question names, and that were never set. */
  unknown?: readonly string[];
  stored: Trait | undefined;
}

export type Subject = EventSubject | TraitSubject | { warning: string };

/** Finding a close name takes time, and nobody reads more. */
const MAX_WARNINGS = 10;
const LOOKUPS_AT_ONCE = 4;

/** A name without data, and the names that may have been meant. */
interface Unknown {
  message: string;
  name: string;
  known: readonly string[];
}

/** Says what a question names that has no data, since a misspelt name would otherwise just count nobody. */
@Injectable()
export class Warnings {
  constructor(
    private readonly inventory: Inventory,
    private readonly traits: TraitCatalog,
    private readonly settings: Settings,
  ) {}

  /** Adds the warnings to a reply, looking for them while it is computed. */
  async attach<Reply>(subjects: readonly Subject[], reply: Promise<Reply>): Promise<Reply & Warned> {
    const [answer, warnings] = await Promise.all([reply, this.about(subjects)]);
    return withWarnings(answer, warnings);
  }

  async about(subjects: readonly Subject[]): Promise<string[]> {
    const events = subjects.filter((subject) => 'event' in subject);
    const unknown = await Promise.all([
      this.unknownEvents(events),
      this.unknownProperties(events.flatMap(({ event, where }) => (where ? { event, ...where } : []))),
      this.unknownTraits(subjects.filter((subject) => 'trait' in subject)),
    ]);
    const distinct = [...new Map(unknown.flat().map((one) => [one.message, one])).values()];
    const warnings = distinct
      .slice(0, MAX_WARNINGS)
      .map(({ message, name, known }) => message + suggestionFor(name, known));
    const more = distinct.length - warnings.length;
    if (more > 0) warnings.push(`And ${grouped(more)} more without data`);
    return [
      ...new Set(subjects.flatMap((subject) => ('warning' in subject ? subject.warning : []))),
      ...warnings,
    ];
  }

  private async unknownEvents(subjects: readonly EventSubject[]): Promise<Unknown[]> {
    const known = subjects.length > 0 ? await this.inventory.registeredEvents() : [];
    const unknown: Unknown[] = [];
    for (const [name, mentions] of groupBy(subjects, ({ event }) => event)) {
      const isKnown = name === ANY_EVENT ? known.length > 0 : known.includes(name);
      if (isKnown || (await this.hasForeignDays(name, mentions))) continue;
      unknown.push({ message: `The event ${quoted(name)} has no data`, name, known });
    }
    return unknown;
  }

  private async unknownProperties(named: readonly (Where & { event: string })[]): Promise<Unknown[]> {
    const stored = named.length > 0 ? await this.inventory.properties() : new Map<string, string[]>();
    const unknownIn = async ({ event, name, values }: (typeof named)[number]): Promise<Unknown[]> => {
      const [known, property] = [stored.get(name), `property ${quoted(name)}`];
      if (!known) return [{ message: `The ${property} has no data`, name, known: [...stored.keys()] }];
      if (await this.inventory.lacks(event, { name, values: known }))
        return [{ message: `The event ${quoted(event)} has no visit with the ${property}`, name, known: [] }];
      return values
        .filter((value) => !known.includes(value))
        .map((value) => ({ message: `The ${property} has no value ${quoted(value)}`, name: value, known }));
    };
    return (await pMap(named, unknownIn, { concurrency: LOOKUPS_AT_ONCE })).flat();
  }

  private async unknownTraits(subjects: readonly TraitSubject[]): Promise<Unknown[]> {
    const names = subjects.some(({ stored }) => !stored) ? await this.traits.names() : [];
    return subjects.flatMap(({ trait, unknown = [], stored }) => {
      if (!stored) return { message: `The trait ${quoted(trait)} has no data`, name: trait, known: names };
      // The closest of only the first values would mislead.
      const known = stored.values.length === stored.size ? stored.values : [];
      return unknown.map((name) => ({
        message: `The trait ${quoted(trait)} has no value ${quoted(name)}`,
        name,
        known,
      }));
    });
  }

  /** Another program's day keys count at once, although the catalog learns of them only in the next run. */
  private hasForeignDays(named: string, mentions: readonly EventSubject[]): Promise<boolean> {
    const events = this.settings.adoptedEvents.filter((event) => named === event || named === ANY_EVENT);
    return this.inventory.hasPlainDays(
      events.flatMap((event) => [
        everActive(event),
        ...mentions.flatMap(({ range }) => (range ? eachDay(event, range) : [])),
      ]),
    );
  }
}

/** They come before any that the reply has. */
export function withWarnings<Reply>(reply: Reply, added: string[]): Reply & Warned {
  const warnings = [...added, ...((reply as Warned).warnings ?? [])];
  return { ...reply, ...(warnings.length > 0 && { warnings }) };
}

/** Ends a message with the known name that a mistyped one probably means, if any is close. */
export function suggestionFor(name: string, known: Iterable<string>): string {
  const spellings = new Map([...known].map((candidate) => [candidate.toLowerCase(), candidate]));
  if (spellings.size === 0) return '';
  const typed = name.toLowerCase();
  const nearest = closest(typed, [...spellings.keys()]);
  const isClose = distance(typed, nearest) <= Math.ceil(typed.length / 3);
  return isClose ? `; did you mean ${quoted(spellings.get(nearest))}?` : '';
}
