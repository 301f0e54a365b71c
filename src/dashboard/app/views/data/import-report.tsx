import type { JSX } from 'preact';
import { useAddress } from '../../address/address';
import { Link } from '../../address/link';
import { LIMITS } from '../../controls/objections';
import { Warnings } from '../../parts/notices';
import { Table } from '../../parts/table';
import { reworded } from '../../service/form-words';
import { useService } from '../../service/service-context';
import { daysEndingOn, earliestOf, latestOf, lengthOf } from '../../text/days';
import { counted, formatBytes, formatCount, formatSpan } from '../../text/format';
import { ANY_EVENT } from '../../text/wording';
import { LABELS, type Receipt } from './upload';

const MAX_NAMED_EVENTS = 10;
const MAX_NAMED_VALUES = 5;

/** How the service ends its refusal of an id that other settings would take. */
const NEEDS_OTHER_IDS = /USER_IDS=string(, in a new store)?$/;

/** What an import did, or what it would do. */
export function ImportReport({ receipt, verdict }: { receipt: Receipt; verdict: string }): JSX.Element {
  const { recorded, rejected, errors } = receipt;
  // A few bad ids are more likely mistyped than of another kind.
  const hasOtherIds = rejected >= recorded && errors.some(({ message }) => NEEDS_OTHER_IDS.test(message));
  return (
    <>
      <h3 role="status">{verdict}</h3>
      {'shortfalls' in receipt &&
        receipt.shortfalls.map(({ trait, message }) => (
          <p key={trait} class="warning" role="alert">
            {message}
          </p>
        ))}
      <Warnings of={receipt} labels={LABELS} />
      {hasOtherIds && <OtherIds />}
      <dl class="facts">
        {Object.entries(factsOf(receipt))
          .filter(([, fact]) => fact)
          .map(([name, fact]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{fact}</dd>
            </div>
          ))}
      </dl>
      {errors.length > 0 && (
        <Table
          label="Bad rows"
          class="numbers prose"
          headings={[
            'Line',
            rejected > errors.length ? `The first ${errors.length} bad rows` : 'What is wrong',
          ]}
        >
          {errors.map(({ line, item, message }) => (
            <tr>
              <th scope="row">{item === undefined ? line : `${line}, item ${item}`}</th>
              <td>{reworded(message, LABELS)}</td>
            </tr>
          ))}
        </Table>
      )}
    </>
  );
}

/** How to get a store that takes the ids which this one refuses. */
function OtherIds(): JSX.Element {
  const { events, traits } = useService();
  const trial =
    events.length === 1 &&
    traits.length === 0 &&
    events.find(({ firstDay, lastDay }) => firstDay === lastDay);
  const setting = <code>USER_IDS=string</code>;
  return (
    <p class="warning" role="status">
      This store takes only whole numbers as ids, within a range. For any others, such as e-mail addresses,{' '}
      {events.length + traits.length === 0 ? (
        <>restart Rollcall with {setting} before you import anything.</>
      ) : (
        <>
          restart Rollcall with {setting} and a new <code>KEY_PREFIX</code>, such as{' '}
          <code>KEY_PREFIX=v2:</code>. That begins an empty store, and leaves this one as it is. To take its
          data along, see “Taking everything out” in <code>docs/migrating.md</code>.
        </>
      )}
      {trial && (
        <>
          {' '}
          If its one day was only a trial, <code>
            DELETE /v1/events/{encodeURIComponent(trial.name)}
          </code>{' '}
          empties it, and then it needs no new prefix.
        </>
      )}
    </p>
  );
}

/** Opens the overview on the days and events that were imported, with nothing else of the address to narrow it. */
export function ImportedDays({ receipt }: { receipt: Receipt }): JSX.Element | null {
  const [address, { today, firstKeptDay }] = [useAddress(), useService()];
  if (!('events' in receipt) || !receipt.firstDay || !receipt.lastDay) return null;
  const to = earliestOf(receipt.lastDay, today);
  const from = latestOf(
    earliestOf(receipt.firstDay, to),
    firstKeptDay ?? '',
    daysEndingOn(to, LIMITS.rangeDays).from,
  );
  if (from > to) return null;
  const cleared = Object.fromEntries(Object.keys(address).map((name) => [name, undefined]));
  const event = receipt.events.length > 1 ? ANY_EVENT : receipt.events[0];
  const period = lengthOf({ from, to }) > LIMITS.points ? 'week' : undefined;
  return (
    <Link class="button" to={{ ...cleared, event, from, to, period }}>
      See {formatSpan({ from, to })}
    </Link>
  );
}

function factsOf(receipt: Receipt): Record<string, string | false | null> {
  const rows = { 'Good rows': formatCount(receipt.recorded), 'Bad rows': formatCount(receipt.rejected) };
  if ('traits' in receipt) {
    return {
      ...rows,
      'User column': receipt.columns.user,
      Traits: receipt.traits.join(', '),
      'Values set': formatCount(receipt.set),
      'Values cleared': formatCount(receipt.cleared),
    };
  }
  const { skipped, source, columns, events, firstDay, lastDay, timeZone, estimatedBytes } = receipt;
  const { properties = [], links } = receipt;
  return {
    ...rows,
    'Skipped rows': skipped > 0 && formatCount(skipped),
    'Export of': source,
    Columns: [columns.user, columns.time, columns.event].filter(Boolean).join(', '),
    Events: events.length > MAX_NAMED_EVENTS ? counted(events.length, 'event') : events.join(', '),
    ...Object.fromEntries(properties.map(({ name, values }) => [`Property ${name}`, wordsOf(values)])),
    'Linked visitors': links ? formatCount(links.merged) : null,
    Days: firstDay && lastDay && formatSpan({ from: firstDay, to: lastDay }),
    'Times read in': timeZone,
    Memory: `About ${formatBytes(estimatedBytes)}`,
  };
}

function wordsOf(values: { value: string; rows: number }[]): string {
  if (values.length === 0 || values.length > MAX_NAMED_VALUES) return counted(values.length, 'value');
  return values.map(({ value, rows }) => `${value} (${formatCount(rows)})`).join(', ');
}
