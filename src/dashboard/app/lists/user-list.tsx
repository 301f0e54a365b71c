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
import { useAnswer } from '../service/answer.hook';
import { useService } from '../service/service-context';
import { formatCount } from '../text/format';
import { nounOf, unfinishedNote } from '../text/wording';
import { Downloads } from './downloads';
import { accountAddress, userAddress } from './members';
import { countOf, PAGE_IDS, pageOf, type Listing } from './user-source';

interface Props extends Listing {
  /** Names the download. Without it, the segment's own words do. */
  title?: string;
  actions?: (segment: Segment) => JSX.Element;
}

/** A count, the users behind it a page at a time, and their download. */
export function UserList({ source, unit, title, actions }: Props): JSX.Element {
  const service = useService();
  return (
    <Answered answer={useAnswer({ source, unit }, countOf)}>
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
              <Pages source={source} unit={unit} count={count} addressOf={addressOf} />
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

function Pages({
  source,
  unit,
  count,
  addressOf,
}: Listing & { count: number; addressOf: (id: string) => Address }): JSX.Element {
  const lastPage = Math.ceil(count / PAGE_IDS);
  const page = Math.min(useAddress().page ?? 1, lastPage);
  const top = useRef<HTMLDivElement>(null);

  function turnTo(next: number): void {
    if (next < 1 || next > lastPage) return;
    amend({ page: next > 1 ? next : undefined });
    top.current!.scrollIntoView({ block: 'nearest' });
  }

  return (
    <div class="pages">
      <div ref={top} />
      <Answered answer={useAnswer({ source, unit, page }, pageOf)}>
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
