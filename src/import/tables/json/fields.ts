import type { Fault, Fields, Position } from '../table';
import { HEAD_LINES } from '../text';

const MAX_LISTED_DEPTH = 3;

/** One object of a JSON file, or why there is none. */
export type Entry = (Position & { fields: Fields }) | Fault;

/** The objects among a file's first lines, or a list's first items. */
export function sampleOf(entries: readonly Entry[]): Fields[] {
  return entries.flatMap((entry) =>
    'fields' in entry && (entry.item ?? entry.line) <= HEAD_LINES ? [entry.fields] : [],
  );
}

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value at a path such as `properties.time`. A name may itself hold dots. */
export function valueAt(fields: Fields, path: string): unknown {
  if (Object.hasOwn(fields, path)) return fields[path];
  for (let dot = path.indexOf('.'); dot >= 0; dot = path.indexOf('.', dot + 1)) {
    const name = path.slice(0, dot);
    const inner = Object.hasOwn(fields, name) ? fields[name] : undefined;
    const value = isFields(inner) ? valueAt(inner, path.slice(dot + 1)) : undefined;
    if (value !== undefined) return value;
  }
  return undefined;
}

/** The paths of the fields inside an object's fields, for a message to list. */
export function nestedPathsOf(fields: Fields, depth = 1): string[] {
  if (depth >= MAX_LISTED_DEPTH) return [];
  return Object.entries(fields).flatMap(([name, inner]) =>
    isFields(inner)
      ? [...Object.keys(inner), ...nestedPathsOf(inner, depth + 1)].map((path) => `${name}.${path}`)
      : [],
  );
}
