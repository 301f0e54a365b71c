import { InputError, quoted } from '../../errors';
import type { ColumnOptions } from '../import.options';

/** The columns' names, as the file spells them. */
export interface Columns {
  user: string;
  time: string;
  event: string | null;
}

type Role = keyof Columns;

/** A name of the second list counts only in a file that has none of the first. */
const USUAL_NAMES: Record<Role, RegExp[]> = {
  user: [/^(user|customer)id$/, /^(user|customer|uid|(member|visitor|player|distinct)id)$/],
  time: [
    /^(date|day|at|time|timestamp|datetime)$/,
    /^(ts|(created|occurred)at|(event|login|activity)(at|date|time|timestamp))$/,
  ],
  event: [/^event$/, /^event(name|type)$/],
};

const MAX_LISTED_COLUMNS = 40;

/** `User ID`, `user_id` and `userId` are one name. A NUL is kept, or misread UTF-16 would pass for a header. */
const plain = (name: string): string =>
  name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}\0]/gu, '');

export function candidatesFor(role: Role, names: readonly string[], options: ColumnOptions): string[] {
  const given = options[`${role}Column`];
  if (given === '') return [];
  const tests =
    given === undefined
      ? USUAL_NAMES[role].map((usual) => (name: string) => usual.test(plain(name)))
      : [(name: string) => name === given, (name: string) => name !== '' && plain(name) === plain(given)];
  return tests.map((test) => names.filter(test)).find((found) => found.length > 0) ?? [];
}

export function findColumns(names: readonly string[], options: ColumnOptions): Columns {
  const find = (role: Role): string => {
    const [candidates, given] = [candidatesFor(role, names, options), options[`${role}Column`]];
    if (candidates.length === 1) return candidates[0]!;
    throw new InputError(`${objectionTo(role, candidates, given)}. The columns are ${listOf(names)}`);
  };
  const hasEvents = Boolean(options.eventColumn) || candidatesFor('event', names, options).length > 0;
  return { user: find('user'), time: find('time'), event: hasEvents ? find('event') : null };
}

function objectionTo(role: Role, candidates: string[], given: string | undefined): string {
  if (candidates.length > 0) {
    const remedy =
      new Set(candidates).size > 1 ? `set ${role}Column to one` : `rename one, or set ${role}Column`;
    return `The ${role} column could be any of ${listOf(candidates)}; ${remedy}`;
  }
  return given === undefined
    ? `The file has no ${role} column; set ${role}Column, or add a header that names it`
    : `${role}Column must name a column of the file, not ${quoted(given)}`;
}

function listOf(names: readonly string[]): string {
  const listed = names.slice(0, MAX_LISTED_COLUMNS).map(quoted).join(', ');
  return names.length > MAX_LISTED_COLUMNS ? `${listed} and more` : listed;
}
