import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import type { Segment, UserId } from '../../../client';
import { amend, useAddress } from '../address/address';
import { Link } from '../address/link';
import type { Address } from '../address/parameters';
import { Answered } from '../parts/answered';
import { Empty, Unfinished } from '../parts/notices';
import { reachOf } from '../segments/segment-reach';
import { describe } from '../segments/segment-words';
import { useAnswer, useLastAnswer } from '../service/answer.hook';
import { useService } from '../service/service-context';
import { formatCount } from '../text/format';
import { nounOf, unfinishedNote } from '../text/wording';
import { Downloads } from './downloads';
import { accountAddress, userAddress } from './members';
import { lastPageOf, type Listing, PAGE_IDS, pageOf } from './user-source';

interface Props extends Listing {
  /** Names the download. Without it, the segment's own words do. */
  title?: string;
  actions?: (segment: Segment) => JSX.Element;
}

/** A count, the users behind it a page at a time, and their download. */
export function UserList({ source, unit, title, actions }: Props): JSX.Element {
  const [service, { page = 1 }] = [useService(), useAddress()];
  const answer = useAnswer({ source, unit, page }, pageOf);
  // The count and the buttons stay while a page is turned, and so does the focus.
  const last = useLastAnswer(answer, { source, unit });
  return (
    <Answered answer={last}>
      {({ count, segment }) => {
        const reach = reachOf(segment, service);
        const addressOf = (id: string): Address =>
          unit === undefined ? userAddress(id, service, reach) : accountAddress(unit, id);
        return (
          <>
            <div class="list-head">
              <p role="status">
                <strong class="total">{formatCount(count)}</strong> {nounOf(unit)}
                {count !== 1 && 's'}
              </p>
              {actions?.(segment)}
              {count > 0 && (
                <Downloads segment={segment} unit={unit} subject={title ?? describe(segment, service)} />
              )}
            </div>
            <Unfinished>{reach && unfinishedNote(reach.to, service.today)}</Unfinished>
            {count > 0 ? (
              <Pages
                ids={answer.reply?.ids}
                page={answer.reply?.page ?? page}
                count={count}
                unit={unit}
                addressOf={addressOf}
              />
            ) : (
              <Empty>Nobody matches.</Empty>
            )}
          </>
        );
      }}
    </Answered>
  );
}

const longestOf = (ids: UserId[]): number => Math.max(0, ...ids.map((id) => String(id).length));

interface PagesProps {
  /** There are none while they are loading. */
  ids?: UserId[];
  page: number;
  count: number;
  unit?: string;
  addressOf: (id: string) => Address;
}

function Pages({ ids: reply, page, count, unit, addressOf }: PagesProps): JSX.Element {
  const lastPage = lastPageOf(count);
  const top = useRef<HTMLDivElement>(null);

  function turnTo(next: number): void {
    if (next < 1 || next > lastPage) return;
    amend({ page: next > 1 ? next : undefined });
    top.current!.scrollIntoView({ block: 'nearest' });
  }

  return (
    <div class="pages">
      <div ref={top} />
      <Answered answer={{ reply }}>
        {(ids) => (
          <ul
            class="ids"
            aria-label={unit === undefined ? 'User ids' : 'Accounts'}
            style={{ '--letters': String(longestOf(ids)) }}
          >
            {ids.map((id) => (
              <li key={id}>
                <Link to={addressOf(String(id))} dir="auto">
                  {id}
                </Link>
              </li>
            ))}
          </ul>
        )}
      </Answered>
      {lastPage > 1 && (
        <nav class="pager" aria-label="Pages">
          <span class="note">
            {formatCount((page - 1) * PAGE_IDS + 1)}–{formatCount(Math.min(page * PAGE_IDS, count))}
          </span>
          <button aria-disabled={page === 1} onClick={() => turnTo(page - 1)}>
            Previous
          </button>
          <button aria-disabled={page === lastPage} onClick={() => turnTo(page + 1)}>
            Next
          </button>
        </nav>
      )}
    </div>
  );
}
