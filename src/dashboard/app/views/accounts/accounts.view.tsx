import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { CallOptions, Segment } from '../../../../client';
import { amend, navigate, useAddress } from '../../address/address';
import { Picker } from '../../controls/picker';
import { Answered } from '../../parts/answered';
import { Card, Change } from '../../parts/card';
import { Heading } from '../../parts/heading';
import { Empty } from '../../parts/notices';
import { Panel } from '../../parts/panel';
import { listsWithin } from '../../reports/audiences';
import { CsvButton } from '../../reports/csv-button';
import { ReportPage } from '../../reports/report-page';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { useService } from '../../service/service-context';
import type { Span } from '../../text/days';
import { formatCount, formatSpan, formatSpanSoFar } from '../../text/format';
import { named } from '../../text/wording';
import {
  accountsCsv,
  type AccountsQuery,
  activeIn,
  askAccounts,
  changeOf,
  type Groups,
  readAccounts,
  spansOf,
} from './accounts-report';
import { AccountsTable } from './accounts-table';

const PAGE_ROWS = 50;

/** A page is read from the list's start, and the service gives 10,000 rows at once. */
const LAST_PAGE = 200;

/** A search can read a million values, so it waits for a pause in the typing. */
const PAUSE_MS = 200;

interface Question {
  query: AccountsQuery;
  spans: Span[];
  page: number;
}

/** `lost` counts the accounts that fell to zero. */
type Reply = Groups & { lost?: number };

export function AccountsView(): JSX.Element {
  const service = useService();
  const { scope, query } = readAccounts(useAddress(), service);
  const { accounts, search } = query;
  if (!accounts) return <NoAccounts />;
  const options = (
    <>
      <span class="term">
        Each value of
        <Picker
          label="Accounts by"
          value={accounts}
          options={service.traits.map((name) => [name, name])}
          onChange={(name) => navigate({ accounts: name, search: undefined })}
        />
        is an account
      </span>
      <SearchField search={search} />
    </>
  );
  return (
    <ReportPage title="Accounts" scope={scope} setup={{ accounts, search }} options={options}>
      <Accounts query={query} />
    </ReportPage>
  );
}

function NoAccounts(): JSX.Element {
  return (
    <>
      <Heading title="Accounts" />
      <Empty>
        An account is a trait of its users, such as <code>workspace</code>, and nobody has a trait yet. Upload
        a list of users and their accounts under Data, or set the trait from your application.
      </Empty>
    </>
  );
}

function SearchField({ search = '' }: { search?: string }): JSX.Element {
  const [input, timer] = [useRef<HTMLInputElement>(null), useRef<number>()];
  useLayoutEffect(() => {
    if (input.current!.value !== search) input.current!.value = search;
    return () => clearTimeout(timer.current);
  }, [search]);

  function searchSoon(): void {
    clearTimeout(timer.current);
    timer.current = window.setTimeout(
      () => navigate({ search: input.current!.value || undefined }),
      PAUSE_MS,
    );
  }

  const label = 'Search accounts';
  return <input ref={input} type="search" aria-label={label} placeholder={label} onInput={searchSoon} />;
}

/**
 * The accounts that were active in the earlier of the compared ranges, and not in the later. A filter picks whole
 * accounts in such a list, but single users in the table, so with one there is no list that fits.
 */
function lostOf({ query, spans }: Question): Segment | undefined {
  if (query.filter || spans.length === 1) return undefined;
  return { and: [activeIn(query, spans.at(-1)!), { not: activeIn(query, spans.at(-2)!) }] };
}

async function ask(question: Question, options: CallOptions): Promise<Reply> {
  const [{ query, spans, page }, segment] = [question, lostOf(question)];
  const [reply, lost] = await Promise.all([
    askAccounts(query, spans, page * PAGE_ROWS, options),
    segment && api.countSegment({ segment, unit: query.accounts }, options),
  ]);
  return { ...reply, lost: lost?.count };
}

/** While a list is open, the address has that list's page, and the table stays on its own. */
function usePage(): number {
  const [{ list, page = 1 }, own] = [useAddress(), useRef(1)];
  if (!list) own.current = Math.min(page, LAST_PAGE);
  return own.current;
}

function Accounts({ query }: { query: AccountsQuery }): JSX.Element {
  const [service, { accounts, event, search }] = [useService(), query];
  const question = { query, spans: spansOf(query, service), page: usePage() };
  const { spans, page } = question;
  const answer = useAnswer(question, ask);
  const csv = (
    <CsvButton
      subject={`accounts ${accounts} ${event}`}
      query={query}
      ask={() => accountsCsv(query, spans, service)}
    />
  );
  return (
    <>
      <Answered answer={answer}>
        {(reply) => {
          const groups = reply.groups.slice((page - 1) * PAGE_ROWS);
          return (
            <>
              <Cards reply={reply} question={question} />
              <Panel title="Active users of each account" note={noteOf(question)} actions={csv}>
                {groups.length > 0 ? (
                  <AccountsTable groups={groups} query={query} spans={spans} />
                ) : (
                  <Empty>
                    No {page > 1 && 'further '}account {search && `with “${search}” in its name `}was active
                    on these days.
                  </Empty>
                )}
              </Panel>
            </>
          );
        }}
      </Answered>
      <Pager page={page} reply={answer.reply} />
    </>
  );
}

function noteOf({ query, spans }: Question): string {
  const change = [
    'There is no change, since the days before are no longer kept.',
    'The change is against the range before.',
    'The range is not over, so the change is between the two finished ones beside it.',
  ][spans.length - 1]!;
  return `${change} Users count where they belong today.${query.search ? ' The CSV has all accounts.' : ''}`;
}

function Cards({ reply, question }: { reply: Reply; question: Question }): JSX.Element {
  const [service, { query, spans }] = [useService(), question];
  const { accounts, event, filter } = query;
  const common = { isPartial: query.to >= service.today, note: formatSpanSoFar(query, service.today) };
  const [did, active] = [`Did ${named(event)}, ${formatSpan(query)}`, activeIn(query, spans[0]!)];
  const [accountsOf, lost] = [listsWithin({ ...query, unit: accounts }), lostOf(question)];
  const withNone = listsWithin(query, { name: `No ${accounts}`, members: { not: { trait: accounts } } });
  const [last, prior] = spans.slice(-2).map(formatSpan);
  return (
    <div class="cards">
      <Card
        {...common}
        label="Active accounts"
        value={formatCount(reply.total)}
        list={filter ? undefined : accountsOf(did, active)}
      >
        <Change of={changeOf(reply, query, spans, service)} />
      </Card>
      {lost && (
        <Card
          label="Fell to zero"
          value={formatCount(reply.lost!)}
          note={last}
          list={accountsOf(`Did ${named(event)}, ${prior!}, but not ${last!}`, lost)}
        >
          Accounts that were active in the range before
        </Card>
      )}
      <Card
        {...common}
        label="Users with no account"
        value={formatCount(reply.none)}
        list={withNone(did, active)}
      >
        They were active, but have no {accounts}
      </Card>
    </div>
  );
}

/** It stays while a page loads, and so keeps the focus. */
function Pager({ page, reply }: { page: number; reply?: Groups }): JSX.Element | null {
  const hasMore = useRef(false);
  if (reply) hasMore.current = reply.nextCursor !== null;
  if (page === 1 && !hasMore.current) return null;
  const button = (text: string, next: number, isOffered: boolean): JSX.Element => (
    <button
      aria-disabled={!isOffered}
      onClick={() => isOffered && amend({ page: next > 1 ? next : undefined })}
    >
      {text}
    </button>
  );
  return (
    <nav class="pager" aria-label="Pages of accounts">
      <span class="note">
        Page {page}
        {page === LAST_PAGE && hasMore.current && '. Search for further accounts, or download all.'}
      </span>
      {button('Previous', page - 1, page > 1)}
      {button('Next', page + 1, hasMore.current && page < LAST_PAGE)}
    </nav>
  );
}
