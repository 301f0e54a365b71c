import type { Look, Marker } from './plot';

const COLORS = 7;

const SHAPES: [Marker['shape'], number][] = [
  ['circle', 0],
  ['triangle', 0],
  ['rect', 0],
  ['rectRot', 0],
  ['triangle', 180],
  ['triangle', 90],
];

/** Each has a marker of its own, so lines can be told apart without their colour. */
const LOOKS: Look[] = [false, true]
  .flatMap((isHollow) => SHAPES.map(([shape, rotation]) => ({ shape, rotation, isHollow })))
  .map((marker, index) => ({ color: `group-${index % COLORS}`, marker }));

/** The groups that are no value are grey in every report. */
const [OTHER, NONE] = LOOKS.slice(-2).map((look) => ({ ...look, color: 'group-rest' }));

/** A report shows no more values than this. */
const VALUE_LOOKS = LOOKS.slice(0, -2);

/** For each trait or property, the look that each of its values has had on this page. */
const given = new Map<string, Map<string, Look>>();

/**
 * The looks of a breakdown's groups. A value keeps its look whatever its rank, and gives it up only if it meets
 * an earlier value that has the same.
 */
export function looksOf(name: string, groups: { kind?: string; value: string | null }[]): Look[] {
  const looks = given.get(name) ?? new Map<string, Look>();
  given.set(name, looks);
  const shown = groups.flatMap(({ value }) => value ?? []).toSorted();
  const values = [...new Set([...looks.keys(), ...shown])].filter((value) => shown.includes(value));
  const lookOf = (value: string): Look | undefined => looks.get(value);

  for (const [index, value] of values.entries()) {
    if (looks.has(value) && !values.slice(0, index).map(lookOf).includes(lookOf(value))) continue;
    const [everUsed, onScreen] = [[...looks.values()], values.map(lookOf)];
    const free = (used: unknown[]): Look | undefined => VALUE_LOOKS.find((look) => !used.includes(look));
    looks.set(value, free(everUsed) ?? free(onScreen) ?? VALUE_LOOKS[index % VALUE_LOOKS.length]!);
  }
  return groups.map(
    ({ kind, value }) => (value === null ? (kind === 'none' ? NONE : OTHER) : lookOf(value))!,
  );
}
