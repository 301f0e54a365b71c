import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Reply } from '../../../../client';
import { Link } from '../../address/link';
import { Answered } from '../../parts/answered';
import { Heading } from '../../parts/heading';
import { Empty } from '../../parts/notices';
import { Panel } from '../../parts/panel';
import { Table } from '../../parts/table';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { useService } from '../../service/service-context';
import { formatBytes, formatCount, formatDay } from '../../text/format';
import { importer } from './importer';
import { UploadPanel } from './upload-panel';

type Storage = Reply<'getStorage'>;

export function DataView(): JSX.Element {
  // A reader who comes back for an import should not have to look for it below the tables.
  const [isUploadFirst] = useState(importer.value.isNews);
  return (
    <>
      <Heading title="Data" />
      {isUploadFirst && <UploadPanel />}
      <Answered answer={useAnswer({}, api.getStorage)}>
        {(storage) => (
          <>
            <Events {...storage} />
            {storage.properties && <Properties {...storage} />}
            {storage.traits.length > 0 && <Traits {...storage} />}
          </>
        )}
      </Answered>
      {!isUploadFirst && <UploadPanel />}
    </>
  );
}

function Events({ events, usedBytes, maxBytes }: Storage): JSX.Element {
  const summaries = new Map(useService().events.map((summary) => [summary.name, summary]));
  const limit = maxBytes === null ? 'with no limit set' : `of at most ${formatBytes(maxBytes)}`;
  const hasPacked = events.some(({ packedDays }) => packedDays > 0);
  const headings = [
    'Event',
    'First day',
    'Last day',
    'Days',
    ...(hasPacked ? ['Packed days'] : []),
    'Memory',
  ];
  return (
    <Panel title="Events" note={`Redis uses ${formatBytes(usedBytes)} in all, ${limit}.`}>
      {events.length === 0 ? (
        <Empty>Nothing has been recorded yet.</Empty>
      ) : (
        <Table label="Stored events" headings={headings}>
          {events.map(({ name, days, packedDays, bytes }) => {
            const { firstDay, lastDay } = summaries.get(name) ?? {};
            return (
              <tr key={name}>
                <th scope="row">
                  <Link to={{ view: undefined, event: name }}>{name}</Link>
                </th>
                <td>{firstDay ? formatDay(firstDay) : '–'}</td>
                <td>{lastDay ? formatDay(lastDay) : '–'}</td>
                <td>{formatCount(days)}</td>
                {hasPacked && <td>{formatCount(packedDays)}</td>}
                <td>{formatBytes(bytes)}</td>
              </tr>
            );
          })}
        </Table>
      )}
    </Panel>
  );
}

function Properties({ properties = [] }: Storage): JSX.Element {
  return (
    <Panel title="Properties" note="Their memory is in addition to that of their events.">
      <Table label="Stored properties" headings={['Property', 'Memory']}>
        {properties.map(({ name, bytes }) => (
          <tr key={name}>
            <th scope="row">
              <Link to={{ view: undefined, by: undefined, byProperty: name }}>{name}</Link>
            </th>
            <td>{formatBytes(bytes)}</td>
          </tr>
        ))}
      </Table>
    </Panel>
  );
}

function Traits({ traits }: Storage): JSX.Element {
  return (
    <Panel
      title="Traits"
      note="A trait has no days, only its present value. Click one to break the overview down by it."
    >
      <Table label="Stored traits" headings={['Trait', 'Memory']}>
        {traits.map(({ name, bytes }) => (
          <tr key={name}>
            <th scope="row">
              <Link to={{ view: undefined, by: name, byProperty: undefined }}>{name}</Link>
            </th>
            <td>{formatBytes(bytes)}</td>
          </tr>
        ))}
      </Table>
    </Panel>
  );
}
