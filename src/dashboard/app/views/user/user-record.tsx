import type { JSX } from 'preact';
import type { Reply } from '../../../../client';
import { Link } from '../../address/link';
import { Panel } from '../../parts/panel';
import { Table } from '../../parts/table';
import { formatCount } from '../../text/format';

export function UserRecord({ stored }: { stored: Reply<'getUserEvents'> }): JSX.Element {
  const { userId, events, traits } = stored;
  return (
    <Panel title={`User ${userId}`} note={events.length === 0 && 'This user has traits, but no event.'}>
      {Object.keys(traits).length > 0 && (
        <ul class="traits" aria-label="Traits">
          {Object.entries(traits).map(([name, value]) => (
            <li key={name} class="chip">
              <span>
                {name}: <strong dir="auto">{value}</strong>
              </span>
            </li>
          ))}
        </ul>
      )}
      {events.length > 0 && (
        <Table label="Events" headings={['Event', 'Active days']}>
          {events.map(({ name, ...did }) => (
            <tr key={name}>
              <th scope="row">
                <Link to={{ userEvents: [name] }}>{name}</Link>
              </th>
              <DaysCell {...did} />
            </tr>
          ))}
        </Table>
      )}
      {events.some(({ properties }) => properties) && (
        <Table label="Properties" headings={['Event and property', 'Active days']}>
          {events.flatMap(({ name: event, properties = [] }) =>
            properties.map(({ name, value, ...did }) => (
              <tr key={[event, name, value].join('\t')}>
                <th scope="row">
                  {event} with {name} “<bdi>{value}</bdi>”
                </th>
                <DaysCell {...did} />
              </tr>
            )),
          )}
        </Table>
      )}
    </Panel>
  );
}

function DaysCell({ days, seenEarlier }: { days: string[]; seenEarlier?: boolean }): JSX.Element {
  return (
    <td>
      {formatCount(days.length)}
      {seenEarlier && ', and some no longer kept'}
    </td>
  );
}
