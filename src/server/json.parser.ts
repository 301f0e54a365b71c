import type { IncomingHttpHeaders } from 'node:http';
import { UnsupportedMediaTypeException } from '@nestjs/common';
import { LIMITS } from '../config/limits';
import { grouped, InputError, messageOf, quoted } from '../errors';

const [QUOTE, BACKSLASH, BRACKET, OPEN_BRACE, CLOSE_BRACE, COLON] = Buffer.from('"\\[{}:');

const TOO_INTRICATE =
  `The body is past the limit of ${grouped(LIMITS.jsonParts)} objects, lists and fields; ` +
  `ids are plain values, and a segment is at most ${LIMITS.segmentDepth} deep`;

/** Replacement characters would make one user of several. */
const utf8 = new TextDecoder('utf-8', { fatal: true });

export function parseJsonBody(body: Buffer, headers: IncomingHttpHeaders): unknown {
  // Many clients send the header with every request, body or not.
  if (body.length === 0) return undefined;
  if ((headers['content-encoding'] ?? 'identity') !== 'identity') {
    throw new UnsupportedMediaTypeException('Send JSON uncompressed, without Content-Encoding');
  }
  const text = decode(body);
  const repeated = findRepeatedField(text);
  const value = parseJson(text);
  if (repeated !== undefined) throw new InputError(`Field ${quoted(repeated)} must be given only once`);
  return value;
}

function decode(body: Buffer): string {
  try {
    return utf8.decode(body);
  } catch {
    throw new InputError('The body must be UTF-8');
  }
}

/** A field named `__proto__` is an own field of the result, and is refused like any unknown one. */
function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`The body must be JSON: ${messageOf(error)}`);
  }
}

/**
 * JSON.parse keeps only the last of two fields with one name, which would drop a login or a condition.
 * The same pass refuses 8 MiB of brackets, whose parsing would hold up every login for a second.
 */
function findRepeatedField(json: string): string | undefined {
  const objects: (Set<string> | undefined)[] = [];
  let [parts, textStart, textEnd] = [0, 0, 0];
  let repeated: string | undefined;
  for (let index = 0; index < json.length; index++) {
    const code = json.charCodeAt(index);
    if (code === QUOTE) {
      textStart = index + 1;
      index = textEnd = endOfText(json, textStart);
    } else if (code === CLOSE_BRACE) {
      objects.pop();
    } else if (code === OPEN_BRACE || code === BRACKET || code === COLON) {
      if (++parts > LIMITS.jsonParts) throw new InputError(TOO_INTRICATE);
      if (code === OPEN_BRACE) objects.push(undefined);
      if (code !== COLON || objects.length === 0 || repeated !== undefined) continue;
      const [names, name] = [(objects[objects.length - 1] ??= new Set()), json.slice(textStart, textEnd)];
      if (names.has(name)) repeated = name;
      names.add(name);
    }
  }
  return repeated;
}

function endOfText(json: string, start: number): number {
  let index = start;
  while (index < json.length && json.charCodeAt(index) !== QUOTE) {
    index += json.charCodeAt(index) === BACKSLASH ? 2 : 1;
  }
  return index;
}
