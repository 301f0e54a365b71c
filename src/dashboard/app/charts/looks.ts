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

/** Where the tab keeps, for a trait or property, the look that each of its values has had. So a reload changes none. */
const itemOf = (name: string): string => `rollcall.looks.${name}`;

/**
 * The looks of a breakdown's groups. A value keeps its look whatever its rank, and gives it up only if it meets
 * an earlier value that has the same.
 */
export function looksOf(name: string, groups: { kind?: string; value: string | null }[]): Look[] {
  const places = new Map(JSON.parse(sessionStorage.getItem(itemOf(name)) ?? '[]') as [string, number][]);
  const shown = groups.flatMap(({ value }) => value ?? []).toSorted();
  const values = [...new Set([...places.keys(), ...shown])].filter((value) => shown.includes(value));
  const placeOf = (value: string): number | undefined => places.get(value);
  const free = (used: unknown[]): number | undefined =>
    [...VALUE_LOOKS.keys()].find((place) => !used.includes(place));

  for (const [index, value] of values.entries()) {
    if (places.has(value) && !values.slice(0, index).map(placeOf).includes(placeOf(value))) continue;
    places.set(value, free([...places.values()]) ?? free(values.map(placeOf)) ?? index % VALUE_LOOKS.length);
  }
  if (shown.length > 0) sessionStorage.setItem(itemOf(name), JSON.stringify([...places]));
  return groups.map(
    ({ kind, value }) => (value === null ? (kind === 'none' ? NONE : OTHER) : VALUE_LOOKS[placeOf(value)!])!,
  );
}
