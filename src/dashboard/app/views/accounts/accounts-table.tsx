import type { JSX } from 'preact';
import { Link } from '../../address/link';
import { accountAddress } from '../../lists/members';
import { Table } from '../../parts/table';
import { listsWithin } from '../../reports/audiences';
import { useService } from '../../service/service-context';
import type { Span } from '../../text/days';
import { formatCount, formatGrowth, formatSpan } from '../../text/format';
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
  return (
    <Table
      label="Accounts"
      class="numbers accounts"
      headings={[
        'Account',
        ...spans.map((span) => headingOf(span, today)),
        ...(isCompared ? ['Change'] : []),
      ]}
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
                <Link
                  to={listOf(
                    `Did ${named(event)}, ${formatSpan(spans[index]!)}`,
                    activeIn(query, spans[index]!),
                  )}
                >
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

function headingOf(span: Span, today: string): string {
  const year = today.slice(0, 4);
  const isThisYear = span.from.startsWith(year) && span.to.startsWith(year);
  const days = isThisYear ? formatSpan(span).replace(`, ${year}`, '') : formatSpan(span);
  // On a phone it breaks between its two days, and never after a month's name.
  const heading = days.replace(/(?<=[a-z]) |\s(?=–)/g, '\u00a0');
  return span.to >= today ? `${heading} (so\u00a0far)` : heading;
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
      <span class="share">{size > 0 && formatGrowth(size, before)}</span>
    </td>
  );
}
