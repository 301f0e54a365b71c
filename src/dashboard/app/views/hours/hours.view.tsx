import type { JSX } from 'preact';
import { useAddress } from '../../address/address';
import { Chart } from '../../charts/chart';
import { Answered } from '../../parts/answered';
import { Card } from '../../parts/card';
import { Heading } from '../../parts/heading';
import { Empty } from '../../parts/notices';
import { Panel } from '../../parts/panel';
import { listsWithin } from '../../reports/audiences';
import { CsvButton } from '../../reports/csv-button';
import { OnlineNow } from '../../reports/online-now';
import { ReportPage } from '../../reports/report-page';
import type { Query } from '../../reports/scope';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { useService } from '../../service/service-context';
import { capitalized, counted, formatCount } from '../../text/format';
import { nounOf } from '../../text/wording';
import {
  averageOf,
  busiestOf,
  formatAverage,
  type Hour,
  hoursOf,
  keptNote,
  listTitleOf,
  NO_HOUR,
  plotOf,
  scopeOfHours,
} from './hours-report';
import { UsualWeek } from './usual-week';

export function HoursView(): JSX.Element {
  const [address, service] = [useAddress(), useService()];
  if (service.recentHours === null) return <TurnedOff />;
  const scope = scopeOfHours(address, service);
  return (
    <ReportPage title="Hours" scope={scope} aside={<OnlineNow />}>
      <Hours query={scope.query} />
    </ReportPage>
  );
}

function TurnedOff(): JSX.Element {
  return (
    <>
      <Heading title="Hours" />
      <Empty>
        Rollcall notes only the days of visits now. To see who is online and which hours are busy, start it
        with <code>RECENT_HOURS=168</code>, which keeps their times for a week. The hours fill from then on.
      </Empty>
    </>
  );
}

function Hours({ query }: { query: Query }): JSX.Element {
  const [service, noun] = [useService(), nounOf(query.unit)];
  const csv = (): Promise<Response> => api.reportHourly({ ...query, format: 'csv' });
  const kept = keptNote(service);
  return (
    <Answered answer={useAnswer(query, api.reportHourly)}>
      {(report) => {
        const hours = hoursOf(report, service);
        if (hours.length === 0)
          return (
            <Empty>
              {NO_HOUR}. {kept}
            </Empty>
          );
        return (
          <>
            <Cards hours={hours} query={query} />
            <Panel
              title={`${capitalized(noun)}s in each hour`}
              note={`With any event, by the clocks of ${service.timeZone}. ${kept} Click one to list its ${noun}s.`}
              actions={<CsvButton subject="hours" query={query} ask={csv} />}
            >
              <Chart plot={plotOf(report, hours, query, service)} />
            </Panel>
            <UsualWeek hours={hours} noun={noun} />
          </>
        );
      }}
    </Answered>
  );
}

function Cards({ hours, query }: { hours: Hour[]; query: Query }): JSX.Element {
  const [busiest, finished] = [busiestOf(hours), hours.filter(({ partial }) => !partial)];
  const equals = hours.filter(({ count }) => count === busiest?.count).length - 1;
  const card = (label: string, hour?: Hour, foot?: string | false): JSX.Element | undefined =>
    hour && (
      <Card
        label={label}
        value={formatCount(hour.count)}
        note={hour.title + (hour.partial ? ', so far' : '')}
        isPartial={hour.partial}
        list={listsWithin(query)(listTitleOf(hour), { hour: hour.start })}
      >
        {foot}
      </Card>
    );
  return (
    <div class="cards">
      {card('Busiest hour', busiest, equals > 0 && `As busy as ${counted(equals, 'earlier hour')}`)}
      {card('Last finished hour', finished.at(-1))}
      {finished.length > 0 && (
        <Card
          label="Average hour"
          value={formatAverage(averageOf(finished))}
          note={`Of ${counted(finished.length, 'finished hour')}`}
        />
      )}
    </div>
  );
}
