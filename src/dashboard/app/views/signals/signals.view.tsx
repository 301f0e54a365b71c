import type { JSX } from 'preact';
import type { Schemas } from '../../../../client';
import { navigate, useAddress } from '../../address/address';
import type { Address } from '../../address/parameters';
import { formatDifference } from '../../charts/estimates';
import { CountField } from '../../controls/fields';
import { daysObjection, LIMITS, type Objection } from '../../controls/objections';
import { Answered } from '../../parts/answered';
import { Card } from '../../parts/card';
import { Empty } from '../../parts/notices';
import { Panel } from '../../parts/panel';
import { listsWithin } from '../../reports/audiences';
import { CsvButton } from '../../reports/csv-button';
import { dayWords, entrantsOf, GoalEditor, goalObjection, goalWords, listFor } from '../../reports/goals';
import { ReportPage } from '../../reports/report-page';
import { type Scope, scopeOf } from '../../reports/scope';
import type { Summarize } from '../../reports/summary';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { type Service, usualEvent, useService } from '../../service/service-context';
import { counted, formatCount, formatShare, formatSpan } from '../../text/format';
import { named, nounOf } from '../../text/wording';
import { couldBeChance, type Props, type SignalsQuery, SignalsTable } from './signals-table';

const USUAL = { earlyDays: 3, stayFrom: 7, stayTo: 13, finishedDays: 30 };

const PINNED_SIGNALS = 3;

const NO_CAUSE = 'A signal is no cause';

function readSignals(
  address: Address,
  service: Service,
): { scope: Scope; query: SignalsQuery; objection?: Objection } {
  const { stay = usualEvent(service), earlyDays, stayFrom, stayTo } = address;
  const own = {
    earlyDays: Number(earlyDays ?? USUAL.earlyDays),
    goal: stay,
    goalFrom: Number(stayFrom ?? USUAL.stayFrom),
    goalTo: Number(stayTo ?? USUAL.stayTo),
  };
  // The goal's days come after the early ones.
  const objection = daysObjection('Early days', own.earlyDays) ?? goalObjection(own, own.earlyDays);
  const pendingDays = 1 + (objection ? USUAL.stayTo : own.goalTo);
  const scope = scopeOf(address, service, {
    without: ['period', 'by', 'byProperty'],
    usualPeriods: USUAL.finishedDays + pendingDays,
    mostPeriods: LIMITS.rangeDays,
  });
  return { scope, query: { ...scope.query, event: scope.event, ...own }, objection };
}

export function SignalsView(): JSX.Element {
  const { scope, query, objection } = readSignals(useAddress(), useService());
  const { earlyDays, goal, goalFrom, goalTo, unit } = query;
  const setup = {
    earlyDays: String(earlyDays),
    stay: goal,
    stayFrom: String(goalFrom),
    stayTo: String(goalTo),
  };
  const options = (
    <>
      What new {nounOf(unit)}s did in their first
      <span class="term">
        <CountField
          label="Early days"
          value={earlyDays}
          objection={objection}
          onChange={(days) => navigate({ earlyDays: String(days) })}
        />
        days,
      </span>
      <span>and whether they stayed to do</span>
      <GoalEditor
        value={query}
        objection={objection}
        onChange={({
          goal: stay = setup.stay,
          goalFrom: stayFrom = setup.stayFrom,
          goalTo: stayTo = setup.stayTo,
        }) => navigate({ stay, stayFrom, stayTo })}
      />
    </>
  );
  return (
    <ReportPage title="Signals" scope={scope} setup={setup} options={options} objection={objection}>
      <Signals query={query} />
    </ReportPage>
  );
}

function Signals({ query }: { query: SignalsQuery }): JSX.Element {
  const { event, goal, earlyDays } = query;
  const csv = (): Promise<Response> => api.reportSignals({ ...query, format: 'csv' });
  return (
    <Answered answer={useAnswer(query, api.reportSignals)}>
      {(report) => (
        <>
          <Cards report={report} query={query} />
          <Panel
            title="Early events that go with staying"
            note={`Those who did an event ${dayWords(0, earlyDays - 1)} against those who did not, with the surest gain first. Grey could be chance.`}
            actions={<CsvButton subject={`signals ${event} ${goal}`} query={query} ask={csv} />}
          >
            {report.signals.length > 0 ? (
              <>
                <SignalsTable report={report} query={query} />
                <p class="note">
                  {NO_CAUSE}: those who did it may have been keen from the start, and one event in twenty
                  stands out by chance. Take it as an idea for an experiment.
                </p>
              </>
            ) : (
              <Empty>{whyNone(report, query)}</Empty>
            )}
          </Panel>
        </>
      )}
    </Answered>
  );
}

function whyNone(
  { users, pending }: Schemas['SignalsReport'],
  { event, goalTo, unit }: SignalsQuery,
): string {
  const noun = nounOf(unit);
  if (users > 0) return `No other event was done early by some of these ${noun}s and not by the rest.`;
  if (pending > 0)
    return `No ${noun} has come to the end of their day ${goalTo} yet. Wait, or begin the range earlier.`;
  return `No ${noun} did ${named(event)} for the first time on these days.`;
}

function Cards({ report, query }: Props): JSX.Element {
  const { from, finishedTo, users, converted } = report;
  const [listOf, { pending, finished }] = [listsWithin(query), entrantsOf(query, report, 'first')];
  return (
    <div class="cards">
      <Card
        label={`New ${nounOf(query.unit)}s`}
        value={formatCount(users)}
        note={`First did ${named(query.event)}${finishedTo ? `, ${formatSpan({ from, to: finishedTo })}` : ''}`}
        list={listFor(listOf, finished?.users)}
      />
      <Card
        label="Stayed"
        value={formatCount(converted)}
        note={`${users > 0 ? `${formatShare(converted / users)} did` : 'Did'} ${goalWords(query)}`}
        list={listFor(listOf, finished?.converted)}
      />
      {report.partial && (
        <Card
          isPartial
          label="Pending"
          value={formatCount(report.pending)}
          note={`In no rate until their day ${query.goalTo} has ended`}
          list={listFor(listOf, pending)}
        />
      )}
    </div>
  );
}

export const summarizeSignals: Summarize = async (address, service, options) => {
  const { query } = readSignals(address, service);
  const report = await api.reportSignals(query, options);
  const { from, to, finishedTo, users, converted, signals, warnings } = report;
  return {
    value: users > 0 ? formatShare(converted / users) : '–',
    note: `Of new ${nounOf(query.unit)}s of ${formatSpan({ from, to: finishedTo ?? to })} did ${goalWords(query)}`,
    remark:
      signals.length > 0
        ? `The difference that goes with an event in the first ${counted(query.earlyDays, 'day')}. ${NO_CAUSE}.`
        : whyNone(report, query),
    rows: signals
      .slice(0, PINNED_SIGNALS)
      .map((signal) => [
        couldBeChance(signal) ? `${signal.event} (could be chance)` : signal.event,
        formatDifference(signal.difference),
      ]),
    warnings,
  };
};
