export const DEFAULT_DAY_KEY = 'user:{event}:{YYYY}-{M}-{D}';

/** Splits a pattern into its text and its placeholders, which get the odd positions. */
export const PLACEHOLDER = /\{(event|YYYY|MM?|DD?)\}/;

const DEFAULT_KEY = /^user:(.+):\d{4}-\d\d?-\d\d?$/;

/** What the pattern must be instead, if two days or events could share a key under it. */
export function flawOf(pattern: string, defaultEvent: string): string | undefined {
  const parts = pattern.split(PLACEHOLDER);
  const initials = parts.flatMap((part, index) => (index % 2 ? part[0]! : [])).sort();
  if (parts.some((part) => /[{}]/.test(part)) || !/^DMYe?$/.test(initials.join(''))) {
    return 'a pattern with one each of {YYYY}, {M} or {MM}, and {D} or {DD}, at most one {event}, and no other braces';
  }
  if (/\{(event|M|D)\}(\d|\{(YYYY|MM|DD)\})*\{(event|M|D)\}/.test(pattern)) {
    return 'a pattern with more than digits between {event}, {M} and {D}, or two days or events could share a key';
  }
  if (pattern.startsWith('rollcall:'))
    return 'a pattern outside rollcall:, where Rollcall keeps its own keys';

  // Without {event}, the other events keep the default pattern.
  const sample = pattern.replace('{YYYY}', '2020').replace(/\{(MM?|DD?)\}/g, '11');
  const other = pattern.includes('{event}') ? undefined : DEFAULT_KEY.exec(sample)?.[1];
  if (other === undefined || other === defaultEvent) return undefined;
  return `a pattern that does not name the keys of the event ${other}; write {event}, and set DEFAULT_EVENT=${other}`;
}
