/**
 * An application's own names, for the compiler to check wherever they are used. Declare any of the three, once:
 *
 * ```ts
 * declare module 'nestjs-rollcall' {
 *   interface Vocabulary {
 *     events: 'view' | 'purchase';
 *     traits: { plan: 'free' | 'pro'; seats: number };
 *     userId: number;
 *   }
 * }
 * ```
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface Vocabulary {}

type Declared<Part, Otherwise> = Part extends keyof Vocabulary ? Vocabulary[Part] : Otherwise;

export type UserId = Declared<'userId', number | string>;

export type EventName = Declared<'events', string>;

/** The event of a question, in which `*` means any. */
// eslint-disable-next-line @typescript-eslint/no-redundant-type-constituents -- Not once the events are declared.
export type AskedEvent = EventName | '*';

type Traits = Required<Declared<'traits', Record<string, string | number | boolean>>>;

export type TraitName = Extract<keyof Traits, string>;

/** Values to give to users; null clears one. */
export type TraitChanges = string extends TraitName
  ? Record<string, Traits[TraitName] | null>
  : { [Name in TraitName]?: Traits[Name] | null };

/** What `identify` takes: null clears a trait, and undefined leaves it as it is. */
export type UserTraits = string extends TraitName
  ? Record<string, Traits[TraitName] | bigint | null | undefined>
  : { [Name in TraitName]?: Traits[Name] | null | undefined };

/** A trait in a segment, with values that are its own. */
export type TraitCondition = { [Name in TraitName]: { trait: Name; in?: Traits[Name][] } }[TraitName];
