import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { CallOptions, Reply } from '../../../../client';
import { amend, navigate, useAddress } from '../../address/address';
import { Link } from '../../address/link';
import { Complaint } from '../../controls/fields';
import { Answered } from '../../parts/answered';
import { Heading } from '../../parts/heading';
import { Empty } from '../../parts/notices';
import { Screen, useAnswer } from '../../service/answer.hook';
import { api, refresh } from '../../service/api';
import { explain } from '../../service/failure';
import { type Service, useService } from '../../service/service-context';
import { Histories } from './histories';
import { UserRecord } from './user-record';

const FIELD = 'User id';

type Stored = Reply<'getUserEvents'>;

/** All that is stored of a user; or else, an id that differs only by the spaces around it and does exist. */
interface Finding {
  stored?: Stored;
  similar?: string;
}

/** An id that the service would refuse belongs to nobody, just as one that it has never seen. */
async function storedOf(id: string, options: CallOptions): Promise<Stored | undefined> {
  try {
    const stored = await api.getUserEvents({ id }, options);
    return stored.events.length > 0 || Object.keys(stored.traits).length > 0 ? stored : undefined;
  } catch (error) {
    if (explain(error).kind !== 'refused') throw error;
    return undefined;
  }
}

async function find(id: string | undefined, options: CallOptions): Promise<Finding> {
  if (id === undefined) return {};
  const stored = await storedOf(id, options);
  if (stored || id === id.trim()) return { stored };
  return { similar: (await storedOf(id.trim(), options)) && id.trim() };
}

function whyUnknown(id: string, { userIds }: Service): string {
  if (userIds === 'integer' && !/^\d+$/.test(id)) return 'Ids are whole numbers here. Enter digits only.';
  const hint =
    id === id.trim() ? 'Check it for a typo.' : 'It has a space at one end, which counts as part of it.';
  return `No such user: nothing is stored under this id. ${hint}`;
}

export function UserView(): JSX.Element {
  const { user, userEvents, userFrom, userTo, from, to = 'today' } = useAddress();
  // An address that gives a user no range means that of the reports. From then on it is the user's own.
  const lacksRange = user !== undefined && !(userFrom ?? userTo);
  useLayoutEffect(() => {
    if (lacksRange) amend({ userFrom: from, userTo: to });
  }, [lacksRange]);
  return (
    <Screen.Provider value={{ userEvents, userFrom, userTo }}>
      <Heading title="User" />
      {!lacksRange && <User user={user} />}
    </Screen.Provider>
  );
}

function User({ user }: { user?: string }): JSX.Element {
  const [service, answer] = [useService(), useAnswer(user, find)];
  const isUnknown = user !== undefined && answer.reply !== undefined && !answer.reply.stored;
  // The calendars' controls stay while everything is asked again, and so keep the focus.
  const found = useRef<string>();
  if (answer.reply) found.current = answer.reply.stored && user;
  return (
    <>
      <Lookup id={user} complaint={isUnknown ? whyUnknown(user, service) : undefined} />
      {user === undefined ? (
        <Empty>Enter an id, or click one in any list, to see that user’s events, traits and streaks.</Empty>
      ) : (
        <Answered answer={answer}>
          {({ stored, similar }) => (
            <>
              {stored && <UserRecord stored={stored} />}
              {similar && (
                <Link class="button" to={{ user: similar }}>
                  Look up “{similar}” instead
                </Link>
              )}
            </>
          )}
        </Answered>
      )}
      {user !== undefined && user === found.current && !answer.failure && <Histories id={user} />}
    </>
  );
}

function Lookup({ id = '', complaint }: { id?: string; complaint?: string }): JSX.Element {
  const { userIds } = useService();
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    input.current!.value = id;
  }, [id]);

  /** Leaving the field counts as well as Enter, so that Refresh and Try again ask for the id on screen. */
  function commit(): void {
    const { value } = input.current!;
    // Spaces can be part of a string id.
    const user = userIds === 'integer' ? value.trim() : value;
    // The days that suited the last user may say nothing of the next, who is shown on their year.
    if (user !== id) navigate({ user: user || undefined, userFrom: undefined, userTo: 'today' });
  }

  function lookUp(submission: Event): void {
    submission.preventDefault();
    commit();
    refresh();
  }

  return (
    <form class="lookup" role="search" onSubmit={lookUp}>
      <input
        ref={input}
        aria-label={FIELD}
        aria-invalid={complaint !== undefined}
        placeholder={FIELD}
        required
        onChange={commit}
      />
      <button class="primary">Look up</button>
      {complaint && <Complaint objection={{ field: FIELD, text: complaint }} />}
    </form>
  );
}
