import type { JSX } from 'preact';
import type { CallOptions, Input, Reply } from '../../../../client';
import { navigate, useAddress } from '../../address/address';
import { Link } from '../../address/link';
import type { Address } from '../../address/parameters';
import { Toggle } from '../../controls/choices';
import { LIMITS } from '../../controls/objections';
import { userAddress } from '../../lists/members';
import { Answered } from '../../parts/answered';
import { Empty, Unfinished } from '../../parts/notices';
import { Panel } from '../../parts/panel';
import { Table } from '../../parts/table';
import { CsvButton } from '../../reports/csv-button';
import { firstDayOf } from '../../reports/first-day';
import { ReportPage } from '../../reports/report-page';
import { type Scope, scopeOf } from '../../reports/scope';
import type { Summarize } from '../../reports/summary';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { type Service, useService } from '../../service/service-context';
import { daysOf, type Span } from '../../text/days';
import { capitalized, counted, formatCount, formatDay, formatSpan, formatSpanSoFar } from '../../text/format';
import { named, unfinishedNote } from '../../text/wording';

type Asked = Required<Input<'reportLeaderboard'>>;
type Weekday = Asked['restDays'][number];
type LeaderboardQuery = Span & Pick<Scope['query'], 'filter'> & Pick<Asked, 'event' | 'rank' | 'restDays'>;
type Entry = Reply<'reportLeaderboard'>['entries'][number];

/** As `Date` numbers them. */
const WEEKDAYS: Weekday[] = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];

const SCORES = { days: 'Active days', streak: 'Streak' };
const ROWS = { view: 100, board: 5 };

function readLeaderboard(address: Address, service: Service): { scope: Scope; query: LeaderboardQuery } {
  const { rank = 'days' } = address;
  const scope = scopeOf(address, service, {
    without: ['period', 'where', 'unit', 'by', 'byProperty'],
    usualPeriods: rank === 'streak' ? 365 : undefined,
    mostPeriods: LIMITS.streakRangeDays,
  });
  // The service refuses a name that is no weekday.
  const restDays = rank === 'streak' ? ((address.restDays ?? []) as Weekday[]) : [];
  const { from, to, filter } = scope.query;
  return { scope, query: { from, to, filter, event: scope.event, rank, restDays } };
}

export function LeaderboardView(): JSX.Element {
  const { scope, query } = readLeaderboard(useAddress(), useService());
  const { rank, restDays } = query;
  const options = (
    <>
      Users by their
      <Toggle
        label="Rank by"
        value={rank}
        options={[
          ['days', SCORES.days],
          ['streak', SCORES.streak],
        ]}
        // A range that suits active days would cut a streak short, so each begins on its own first day.
        onChange={(chosen) => chosen !== rank && navigate({ rank: chosen, from: undefined })}
      />
      {rank === 'streak' && <RestDays chosen={restDays} />}
    </>
  );
  return (
    <ReportPage title="Leaderboard" scope={scope} setup={{ rank, restDays }} options={options}>
      <Leaderboard query={query} />
    </ReportPage>
  );
}

function RestDays({ chosen }: { chosen: Weekday[] }): JSX.Element {
  const first = WEEKDAYS.indexOf(useService().weekStart);
  const toggle = (day: Weekday): void =>
    navigate({ restDays: WEEKDAYS.filter((one) => chosen.includes(one) !== (one === day)) });
  return (
    <>
      with rest days on
      <div class="toggle weekdays" role="group" aria-label="Rest days">
        {[...WEEKDAYS.slice(first), ...WEEKDAYS.slice(0, first)].map((day) => (
          <button
            key={day}
            aria-label={capitalized(day)}
            aria-pressed={chosen.includes(day)}
            onClick={() => toggle(day)}
          >
            {capitalized(day.slice(0, 3))}
          </button>
        ))}
      </div>
    </>
  );
}

function rulesOf({ event, rank, restDays, ...span }: LeaderboardQuery, today: string): string {
  if (rank === 'days') return `Days with ${named(event)}, ${formatSpan(span)}.`;
  const end = span.to >= today ? 'today or yesterday' : formatDay(span.to);
  const rest = restDays.length > 0 ? ' A rest day ends no streak, and counts if it was active.' : '';
  return `Days in a row with ${named(event)} up to ${end}, counted from ${formatDay(span.from)} on.${rest}`;
}

/** A streak that is as long as the range demands may have begun before it. */
function cutWarnings([best]: Entry[], query: LeaderboardQuery, service: Service): string[] {
  const { event, from, rank, restDays } = query;
  const isNeeded = (day: string): boolean =>
    day < service.today && !restDays.includes(WEEKDAYS[new Date(day).getUTCDay()]!);
  if (rank !== 'streak' || !best || best.score < daysOf(query).filter(isNeeded).length) return [];
  const cut = `A streak that began before ${formatDay(from)} is cut there.`;
  if (from === service.firstKeptDay) return [`${cut} Earlier days are no longer kept.`];
  return (firstDayOf(event, service) ?? from) < from
    ? [`${cut} Choose a longer range to see all of it.`]
    : [];
}

/** The reply, with the page's own warning beside the service's. */
async function askLeaderboard(
  query: LeaderboardQuery & { limit: number },
  service: Service,
  options: CallOptions,
): Promise<{ entries: Entry[]; warnings: string[] }> {
  const { entries, warnings = [] } = await api.reportLeaderboard(query, options);
  return { entries, warnings: [...warnings, ...cutWarnings(entries, query, service)] };
}

function Leaderboard({ query }: { query: LeaderboardQuery }): JSX.Element {
  const [service, { event, rank, to }] = [useService(), query];
  // One more than is shown tells whether the table ends within a tie.
  const answer = useAnswer({ ...query, limit: ROWS.view + 1 }, (asked, options) =>
    askLeaderboard(asked, service, options),
  );
  return (
    <Answered answer={answer}>
      {({ entries }) => {
        const [shown, next] = [entries.slice(0, ROWS.view), entries[ROWS.view]];
        const csv = (): Promise<Response> => Promise.resolve(new Response(csvOf(shown, rank)));
        return (
          <Panel
            title={rank === 'days' ? 'Most active days' : 'Longest running streaks'}
            note={`${rulesOf(query, service.today)} Equal scores share a rank.`}
            actions={<CsvButton subject={`leaderboard ${rank} ${event}`} query={query} ask={csv} />}
          >
            <Unfinished>{unfinishedNote(to, service.today)}</Unfinished>
            {shown.length === 0 ? (
              <Empty>
                Nobody has {rank === 'days' ? 'an active day' : 'a running streak'} in this range.
              </Empty>
            ) : (
              <Table label="Leaderboard" headings={['User', 'Rank', SCORES[rank]]}>
                {shown.map((entry) => (
                  <tr key={entry.userId}>
                    <th scope="row">
                      <Link
                        to={userAddress(String(entry.userId), service, { events: [event], to })}
                        dir="auto"
                      >
                        {entry.userId}
                      </Link>
                    </th>
                    <td>{formatCount(entry.rank)}</td>
                    <td>{formatCount(entry.score)}</td>
                  </tr>
                ))}
              </Table>
            )}
            {next && (
              <p class="note">
                These are the first {ROWS.view}.{' '}
                {next.rank === shown.at(-1)!.rank &&
                  `Further users share rank ${next.rank}, with ${counted(next.score, 'day')}.`}
              </p>
            )}
          </Panel>
        );
      }}
    </Answered>
  );
}

/** As in the service's files, an id that a spreadsheet would run as a formula gets a mark before it. */
function csvOf(entries: Entry[], rank: string): string {
  const cellOf = (id: Entry['userId']): string =>
    typeof id === 'number'
      ? String(id)
      : `"${id.replace(/^[=+\-@\t\r＝＋－＠]/, "'$&").replaceAll('"', '""')}"`;
  const rows = entries.map((entry) => `${cellOf(entry.userId)},${entry.rank},${entry.score}\n`);
  return `user_id,rank,${rank}\n${rows.join('')}`;
}

export const summarizeLeaderboard: Summarize = async (address, service, options) => {
  const { query } = readLeaderboard(address, service);
  const { entries, warnings } = await askLeaderboard({ ...query, limit: ROWS.board + 1 }, service, options);
  const [[best], next] = [entries, entries[ROWS.board]];
  const what = query.rank === 'days' ? 'The most active days' : 'The longest running streak';
  const isTied = next && next.rank === entries.at(-2)!.rank;
  return {
    value: best ? counted(best.score, 'day') : '–',
    note: `${what}, ${formatSpanSoFar(query, service.today)}`,
    remark: isTied ? `Further users share rank ${next.rank}` : undefined,
    rows: entries
      .slice(0, ROWS.board)
      .map(({ userId, rank, score }) => [`${rank}. User ${userId}`, counted(score, 'day')]),
    warnings,
  };
};
