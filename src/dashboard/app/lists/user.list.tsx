import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Segment, UserId } from '../../../client';
import { useAnswer } from '../data/answer.hook';
import { formatCount } from '../data/format';
import { Answered, Empty } from '../parts/answered';
import { Link } from '../parts/link';
import { DownloadButton } from './download.button';
import { countOf, PAGE_IDS, pageOf, type Source } from './user.source';

interface Props {
  source: Source;
  actions?: (segment: Segment) => JSX.Element;
}

/** A count, the users behind it a page at a time, and their download. */
export function UserList({ source, actions }: Props): JSX.Element {
  return (
    <Answered answer={useAnswer(source, countOf)}>
      {({ count, segment }, counted) => (
        <>
          <div class="list-head">
            <p role="status">
              <strong class="total">{formatCount(count)}</strong> {count === 1 ? 'user' : 'users'}
            </p>
            {actions?.(segment)}
            {count > 0 && <DownloadButton segment={segment} />}
          </div>
          {count > 0 ? (
            <Pages key={JSON.stringify(counted)} source={counted} event={leadingEventOf(segment)} />
          ) : (
            <Empty>Nobody matches.</Empty>
          )}
        </>
      )}
    </Answered>
  );
}

/** The first event that a segment asks its users to have done. Their profiles open on it. */
function leadingEventOf(segment: Segment): string | undefined {
  if ('not' in segment) return undefined;
  if ('and' in segment) return segment.and.map(leadingEventOf).find(Boolean);
  if ('or' in segment) return segment.or.map(leadingEventOf).find(Boolean);
  return 'xor' in segment ? undefined : segment.event;
}

const longestOf = (ids: UserId[]): number => Math.max(0, ...ids.map((id) => String(id).length));

function Pages({ source, event }: { source: Source; event?: string }): JSX.Element {
  // A cursor leads only forward, so the way back is remembered.
  const [cursors, setCursors] = useState<string[]>([]);
  const answer = useAnswer({ source, cursor: cursors.at(-1), cursors }, pageOf);
  return (
    <Answered answer={answer}>
      {({ userIds, nextCursor }, { cursors: behind }) => (
        <>
          <ul class="ids" aria-label="User ids" style={{ '--letters': String(longestOf(userIds)) }}>
            {userIds.map((id) => (
              <li key={id}>
                <Link to={{ view: 'user', user: String(id), ...(event && { event }) }} dir="auto">
                  {id}
                </Link>
              </li>
            ))}
          </ul>
          {(behind.length > 0 || nextCursor !== null) && (
            <nav class="pager" aria-label="Pages">
              <span class="note">
                {formatCount(behind.length * PAGE_IDS + 1)}–
                {formatCount(behind.length * PAGE_IDS + userIds.length)}
              </span>
              <button aria-disabled={behind.length === 0} onClick={() => setCursors(behind.slice(0, -1))}>
                Previous
              </button>
              <button
                aria-disabled={!nextCursor}
                onClick={() => nextCursor && setCursors([...behind, nextCursor])}
              >
                Next
              </button>
            </nav>
          )}
        </>
      )}
    </Answered>
  );
}
