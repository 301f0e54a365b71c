import type { JSX } from 'preact';
import type { CallOptions, Schemas } from '../../../../client';
import { navigate, useAddress } from '../../address/address';
import { Chart } from '../../charts/chart';
import { Toggle } from '../../controls/choices';
import { Answered } from '../../parts/answered';
import { Warnings } from '../../parts/notices';
import { Panel } from '../../parts/panel';
import { CsvButton } from '../../reports/csv-button';
import { OnlineNow } from '../../reports/online-now';
import { ReportPage } from '../../reports/report-page';
import type { Scope } from '../../reports/scope';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { useService } from '../../service/service-context';
import type { Span } from '../../text/days';
import { coveredNote, nounOf } from '../../text/wording';
import { type ActiveQuery, plotOf, previousOf, readActive } from './active-report';
import { type Figures, loadFigures, OverviewCards } from './overview-cards';
import { RollupCards } from './rollup-cards';

const WINDOWS = [
  ['1', 'DAU'],
  ['7', 'WAU'],
  ['30', 'MAU'],
] as const;

interface Question {
  query: ActiveQuery;
  previous?: Span;
  today: string;
  firstKeptDay: string | null;
}

interface Overview {
  figures: Figures;
  report: Schemas['ActiveReport'];
  previous?: Schemas['ActiveReport'];
}

export function OverviewView(): JSX.Element {
  const address = useAddress();
  const { scope, query } = readActive(address, useService());
  return (
    <ReportPage title="Overview" scope={scope} setup={{ window: address.window }} aside={<OnlineNow />}>
      <ActiveUsers query={query} rules={scope.rules} />
      <RollupCards />
    </ReportPage>
  );
}

async function loadOverview(question: Question, options: CallOptions): Promise<Overview> {
  const { query, today } = question;
  const [figures, report, previous] = await Promise.all([
    loadFigures(question, options),
    api.reportActive(query, options),
    question.previous && api.reportActive({ ...query, ...question.previous }, options),
  ]);
  // Visits arrive between any two requests, and the card must not differ from the chart.
  const soFar = report.points.find(({ start, end }) => start === today && end === today);
  if (soFar) figures.soFar = { from: today, to: today, count: soFar.count };
  return { figures, report, previous };
}

function ActiveUsers({ query, rules }: { query: ActiveQuery; rules: Scope['rules'] }): JSX.Element {
  const [service, { window: days = '1' }] = [useService(), useAddress()];
  const { today, firstKeptDay } = service;
  const answer = useAnswer({ query, previous: previousOf(query, rules), today, firstKeptDay }, loadOverview);
  const { event, period, unit, window = 1 } = query;
  const when = window > 1 ? `in the ${window} days up to each day` : `each ${period}`;
  const covered = answer.reply ? coveredNote(answer.reply.report, query) : '';
  const measure = period === 'day' ? WINDOWS.find(([option]) => option === days)![1] : `${period}ly active`;
  return (
    <>
      {!answer.failure && (
        <Answered answer={answer}>{({ figures }) => <OverviewCards {...figures} query={query} />}</Answered>
      )}
      <Panel
        title={`Active ${nounOf(unit)}s`}
        note={`Distinct ${nounOf(unit)}s ${when}. Click a point to list them. ${covered}`}
        actions={
          <>
            {period === 'day' && (
              <Toggle
                label="Window"
                value={days}
                options={WINDOWS}
                onChange={(chosen) => navigate({ window: chosen })}
              />
            )}
            <CsvButton
              subject={`${measure} ${event}`}
              query={query}
              ask={() => api.reportActive({ ...query, format: 'csv' })}
            />
          </>
        }
      >
        <Answered answer={answer}>
          {({ report, previous }) => (
            <>
              <Warnings of={report} />
              <Chart plot={plotOf(report, query, service, previous)} />
            </>
          )}
        </Answered>
      </Panel>
    </>
  );
}
