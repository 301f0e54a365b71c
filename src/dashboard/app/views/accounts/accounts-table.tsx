import type { JSX } from 'preact';
import { Link } from '../../address/link';
import { accountAddress } from '../../lists/members';
import { Table } from '../../parts/table';
import { listsWithin } from '../../reports/audiences';
import { useService } from '../../service/service-context';
import type { Span } from '../../text/days';
import { formatCount, formatShare, formatSpan } from '../../text/format';
import { named } from '../../text/wording';
import { type AccountsQuery, activeIn, comparedOf, countsOf, type Groups } from './accounts-report';

interface Props {
  groups: Groups['groups'];
  query: AccountsQuery;
  spans: Span[];
}

export function AccountsTable({ groups, query, spans }: Props): JSX.Element {
  const [{ today }, { accounts, event }] = [useService(), query];
  const isCompared = spans.length > 1;
  const days = spans.map(formatSpan);
  // This year goes without saying, and on a phone a heading breaks between its two days.
  const headings = spans.map(({ to }, index) => {
    const short = days[index]!.replace(new RegExp(`, ${today.slice(0, 4)}$`), '').replace(
      /(?<=[a-z]) |\s(?=–)/g,
      '\u00a0',
    );
    return to >= today ? `${short} (so\u00a0far)` : short;
  });
  return (
    <Table
      label="Accounts"
      class="numbers accounts"
      headings={['Account', ...headings, ...(isCompared ? ['Change'] : [])]}
    >
      {groups.map((group) => {
        const { value } = group;
        const listOf = listsWithin(query, {
          name: `${accounts}: ${value}`,
          members: { trait: accounts, in: [value] },
        });
        return (
          <tr key={value}>
            <th scope="row">
              <Link to={accountAddress(accounts, value)} dir="auto">
                {value}
              </Link>
            </th>
            {countsOf(group).map((count, index) => (
              <td>
                <Link to={listOf(`Did ${named(event)}, ${days[index]!}`, activeIn(query, spans[index]!))}>
                  {formatCount(count)}
                </Link>
              </td>
            ))}
            {isCompared && <ChangeCell {...comparedOf(countsOf(group))} />}
          </tr>
        );
      })}
    </Table>
  );
}

function ChangeCell({ now, before }: { now: number; before: number }): JSX.Element {
  const size = Math.abs(now - before);
  return (
    <td>
      {size === 0 ? (
        '0'
      ) : (
        <span class={now > before ? 'change good' : 'change bad'}>
          {now > before ? '↑' : '↓'} {formatCount(size)}
        </span>
      )}{' '}
      <span class="share">{size > 0 && (before === 0 ? 'from 0' : formatShare(size / before))}</span>
    </td>
  );
}
