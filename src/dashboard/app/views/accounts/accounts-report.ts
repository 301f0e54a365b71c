import type { CallOptions, Reply, Segment } from '../../../../client';
import type { Address } from '../../address/parameters';
import { LIMITS } from '../../controls/objections';
import type { Comparison } from '../../parts/card';
import { type Query, type Scope, scopeOf } from '../../reports/scope';
import { comparableSpans, comparisonWords, type Summarize } from '../../reports/summary';
import { allOf } from '../../segments/segment-tree';
import { api } from '../../service/api';
import type { Service } from '../../service/service-context';
import { moves, shift, type Span } from '../../text/days';
import { counted, formatCount, formatSpanSoFar } from '../../text/format';
import type { Period } from '../../text/periods';

export type Groups = Reply<'groupSegment'>;

export interface AccountsQuery extends Query {
  event: string;
  /** The trait whose values are the accounts. */
  accounts: string;
  search?: string;
  /** Whether the range is compared in days, or in whole months. */
  period: Period;
}

/** The trait that holds accounts is usually named so. */
const ACCOUNT_NAME = /account|workspace|company|org(?!in)|tenant|team|customer|client/i;

const ROWS_ON_BOARD = 5;

export function readAccounts(address: Address, service: Service): { scope: Scope; query: AccountsQuery } {
  const scope = scopeOf(address, service, {
    without: ['period', 'unit', 'by', 'byProperty'],
    mostPeriods: LIMITS.rangeDays,
  });
  const { traits } = service;
  const usual = address.unit ?? traits.find((name) => ACCOUNT_NAME.test(name)) ?? traits[0] ?? '';
  const { accounts = usual, search } = address;
  // A moving range that happens to cover a month is still so many days.
  const isFixed = !moves(address.from) && !moves(address.to);
  const { query, event } = scope;
  const isMonths =
    isFixed && query.from.endsWith('-01') && query.to !== '' && shift(query.to, 1).endsWith('-01');
  return { scope, query: { ...query, event, accounts, search, period: isMonths ? 'month' : 'day' } };
}

/**
 * The days of each column. The first is the range, and the last two are compared: both finished, and equally long.
 * So a finished range has two columns, and one under way three. It stands alone if those days are no longer kept.
 */
export function spansOf({ from, to, period }: AccountsQuery, service: Service): Span[] {
  const compared = comparableSpans({ from, to }, { period, weekStart: service.weekStart }, service) ?? [];
  return compared[0]?.to === to ? compared : [{ from, to }, ...compared];
}

export const activeIn = ({ event, where }: AccountsQuery, span: Span): Segment => ({ event, where, ...span });

/** What the service is asked for the table, and for its file. */
function requestOf(
  query: AccountsQuery,
  spans: Span[],
): { by: string; segment: Segment; compare?: Segment[] } {
  const [segment, ...compare] = spans.map((span) => allOf(activeIn(query, span), query.filter));
  return { by: query.accounts, segment: segment!, compare: compare.length > 0 ? compare : undefined };
}

export const countsOf = ({ count, compared = [] }: Groups['groups'][number]): number[] => [
  count,
  ...compared,
];

/** Of a count for each column, the two that are compared. */
export const comparedOf = (counts: number[]): Pick<Comparison, 'now' | 'before'> => ({
  now: counts.at(-2)!,
  before: counts.at(-1)!,
});

/** How the number of active accounts changed. */
export function changeOf(
  reply: Groups,
  { period }: AccountsQuery,
  spans: Span[],
  service: Service,
): Comparison | undefined {
  if (!reply.comparedTotals) return undefined;
  const totals = comparedOf([reply.total, ...reply.comparedTotals]);
  const division = { period, weekStart: service.weekStart };
  return { ...totals, ...comparisonWords(spans[0]!, spans.at(-2)!, division, formatCount(totals.now)) };
}

/** A row of the service's file: a value, which may be quoted, and its counts. */
const CSV_ROW = /(?:"(?:[^"]|"")*"|[^,\n]*),([^\n]+)\n/gy;

/** The service's file, with the table's headings and its change. It has every account, whatever is searched for. */
export async function accountsCsv(
  query: AccountsQuery,
  spans: Span[],
  { today }: Service,
): Promise<Response> {
  const text = await (await api.groupSegment({ ...requestOf(query, spans), format: 'csv' })).text();
  const headings = spans.map(({ from, to }) => `users ${from} to ${to}${to >= today ? ' (so far)' : ''}`);
  const rows = text.slice(text.indexOf('\n') + 1);
  if (spans.length === 1) return new Response(`account,${headings.join()}\n${rows}`);
  const changed = rows.replace(CSV_ROW, (row, counts: string) => {
    const { now, before } = comparedOf(counts.split(',').map(Number));
    return `${row.slice(0, -1)},${now - before}\n`;
  });
  return new Response(`account,${headings.join()},change\n${changed}`);
}

export function askAccounts(
  query: AccountsQuery,
  spans: Span[],
  limit: number,
  options: CallOptions,
): Promise<Groups> {
  return api.groupSegment({ ...requestOf(query, spans), search: query.search?.trim(), limit }, options);
}

export const summarizeAccounts: Summarize = async (address, service, options) => {
  const { query } = readAccounts(address, service);
  if (!query.accounts)
    return { value: '–', note: 'An account is a trait of its users, and nobody has one yet' };
  const spans = spansOf(query, service);
  const reply = await askAccounts(query, spans, ROWS_ON_BOARD, options);
  return {
    value: formatCount(reply.total),
    note: `Active accounts, ${formatSpanSoFar(query, service.today)}`,
    change: changeOf(reply, query, spans, service),
    remark: query.search && `Below, only those with “${query.search}”`,
    rows: reply.groups.map(({ value, count }) => [value, counted(count, 'user')]),
    warnings: reply.warnings,
  };
};
