import { LIMITS } from '../config/limits';
import { grouped, quoted } from '../errors';

const [QUOTE, BACKSLASH, BRACKET, OPEN_BRACE, CLOSE_BRACE, COLON] = Buffer.from('"\\[{}:');

interface StructureRules {
  maxParts?: number;
  allowsRepeats?: boolean;
}

/**
 * Finds two faults that a JSON parser lets pass. It keeps only the last of two fields with one name,
 * which would drop a visit or a condition. And parsing 8 MiB of brackets holds up visits for a second.
 */
export function structureFault(
  json: string,
  { maxParts = LIMITS.jsonParts, allowsRepeats = false }: StructureRules = {},
): string | undefined {
  const objects: Set<string>[] = [];
  let [parts, textStart, textEnd] = [0, 0, 0];
  for (let index = 0; index < json.length; index++) {
    const code = json.charCodeAt(index);
    if (code === QUOTE) {
      textStart = index + 1;
      index = textEnd = endOfText(json, textStart);
    } else if (code === CLOSE_BRACE) {
      objects.pop();
    } else if (code === OPEN_BRACE || code === BRACKET || code === COLON) {
      if (++parts > maxParts) return tooIntricate(maxParts);
      if (allowsRepeats) continue;
      if (code === OPEN_BRACE) objects.push(new Set());
      if (code !== COLON || textEnd === 0) continue;
      const [names, name] = [objects.at(-1), json.slice(textStart, textEnd)];
      if (names?.has(name)) return `Field ${quoted(name)} must be given only once`;
      names?.add(name);
      textEnd = 0;
    }
  }
  return undefined;
}

function tooIntricate(maxParts: number): string {
  return (
    `The body is past the limit of ${grouped(maxParts)} objects, lists and fields; ` +
    `ids are plain values, and a segment is at most ${LIMITS.segmentDepth} deep`
  );
}

function endOfText(json: string, start: number): number {
  let index = start;
  while (index < json.length && json.charCodeAt(index) !== QUOTE) {
    index += json.charCodeAt(index) === BACKSLASH ? 2 : 1;
  }
  return index;
}
