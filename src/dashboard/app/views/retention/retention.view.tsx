import type { JSX } from 'preact';
import { navigate, useAddress } from '../../address/address';
import { Select } from '../../controls/choices';
import { countObjection, LIMITS, type Objection } from '../../controls/objections';
import { EventPicker } from '../../controls/picker';
import { audiencesOf } from '../../reports/audiences';
import { ReportPage } from '../../reports/report-page';
import { changeOver, type Summarize } from '../../reports/summary';
import { api } from '../../service/api';
import { useService } from '../../service/service-context';
import { lengthOf } from '../../text/days';
import { counted, formatShare, formatSpan } from '../../text/format';
import { type Period, startOf } from '../../text/periods';
import { named, nounOf } from '../../text/wording';
import { type Cohorts, isGrowing, readRetention, type RetentionQuery } from './retention-query';
import { plotOf, Retention } from './retention-report';
import { ratedColumns, summedDays } from './retention-tables';

const FOLLOW_UPS: Record<Period, number[]> = {
  day: [1, 7, 14, 30, 60, 90],
  week: [1, 4, 8, 12, 26, 52],
  month: [1, 3, 6, 12, 24],
};

export function RetentionView(): JSX.Element {
  const address = useAddress();
  const { scope, query } = readRetention(address, useService());
  const { period, cohort, mode, returnEvent, periods } = query;
  const objection =
    periods === undefined
      ? undefined
      : countObjection('Follow for', periods, `${period}s`, 1, LIMITS.daysAfter);
  return (
    <ReportPage
      title="Retention"
      scope={scope}
      setup={{ period, cohort, mode, returnEvent, periods: address.periods }}
      options={<Options query={query} objection={objection} />}
      objection={objection}
    >
      <Retention query={query} />
    </ReportPage>
  );
}

function Options({ query, objection }: { query: RetentionQuery; objection?: Objection }): JSX.Element {
  const { event, period, cohort, mode, returnEvent, periods, unit } = query;
  const followUps = new Set([...FOLLOW_UPS[period], ...(periods && !objection ? [periods] : [])]);
  return (
    <>
      Of {nounOf(unit)}s who did {named(event)}
      <Select
        label="Cohort"
        value={cohort}
        options={[
          ['new', 'for the first time'],
          ['active', 'at all'],
        ]}
        onChange={(value) => navigate({ cohort: value })}
      />
      <span>how many did</span>
      <EventPicker
        label="Return event"
        value={returnEvent}
        onChange={(name) => navigate({ returnEvent: name === event ? undefined : name })}
      />
      <Select
        label="Mode"
        value={mode}
        options={[
          ['on', `in each later ${period}`],
          ['onOrAfter', `in that ${period} or after`],
        ]}
        onChange={(value) => navigate({ mode: value })}
      />
      <span class="term">
        Follow for
        <Select
          label="Follow for"
          value={String(periods ?? '')}
          options={[
            ['', 'the range'],
            ...[...followUps]
              .sort((a, b) => a - b)
              .map((count) => [String(count), counted(count, period)] as const),
          ]}
          objection={objection}
          onChange={(value) => navigate({ periods: value || undefined })}
        />
      </span>
    </>
  );
}

const nextPeriodRate = ({ overall }: Cohorts): number | undefined => overall[1] ?? undefined;

export const summarizeRetention: Summarize = async (address, service, options) => {
  const [{ query }, { today }] = [readRetention(address, service), service];
  const { event, returnEvent, cohort, mode, period, periods = 0, unit } = query;
  // Of a follow-up, "on" needs only the first period for this figure.
  const needed = mode === 'on' ? Math.min(periods, 1) : periods;
  const whole = { ...query, by: undefined, byProperty: undefined, periods: needed || undefined };
  const [report, change] = await Promise.all([
    api.reportRetention(query, options),
    changeOver(query, service, {
      division: query,
      daysAfter: lengthOf({ from: startOf(query, today, -needed), to: today }) - 1,
      figureOf: (days) => api.reportRetention({ ...whole, ...days }, options).then(nextPeriodRate),
    }),
  ]);
  const [rate, grows] = [nextPeriodRate(report), isGrowing(query, report.to, report.to, today)];
  const span = rate === undefined ? report : summedDays(report, 1);
  const who = `${nounOf(unit)}s who ${cohort === 'new' ? 'first did' : 'did'} ${named(event)}, ${formatSpan(span)}`;
  const when = `the next ${period}${mode === 'on' ? '' : ' or after'}${grows ? ', so far' : ''}`;
  return {
    value: rate === undefined ? '–' : formatShare(rate),
    note: `Of ${who}, ${returnEvent === event ? 'came back' : `did ${named(returnEvent)}`} ${when}`,
    change,
    plot:
      ratedColumns(report) > 0
        ? plotOf(audiencesOf<Cohorts>(report, query, service), query, grows)
        : undefined,
    warnings: report.warnings,
  };
};
