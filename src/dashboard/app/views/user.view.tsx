import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { CallOptions, Schemas } from '../../../client';
import { navigate, useAddress } from '../data/address';
import { useAnswer } from '../data/answer.hook';
import { api } from '../data/api';
import { readDay, type Span } from '../data/days';
import { counted, formatDay, formatSpan } from '../data/format';
import { useDaysScope } from '../data/scope.hook';
import { useService } from '../data/service.context';
import { Answered, Empty } from '../parts/answered';
import { Card } from '../parts/card';
import { Filters } from '../parts/filters';
import { Heading } from '../parts/heading';
import { Panel } from '../parts/panel';
import { Calendar } from './user.calendar';

type Question = Span & { id: string; event: string; today: string };

export function UserView(): JSX.Element {
  const { user } = useAddress();
  const { event, from, to } = useDaysScope(365);
  const { today, userIds } = useService();

  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    input.current!.value = user ?? '';
  }, [user]);

  function lookUp(submission: Event): void {
    submission.preventDefault();
    const id = input.current!.value;
    // Spaces can be part of a string id.
    navigate({ user: userIds === 'integer' ? id.trim() : id });
  }

  return (
    <>
      <Heading title="User">
        <Filters event={event} from={from} to={to} />
      </Heading>
      <form class="lookup" role="search" onSubmit={lookUp}>
        <input ref={input} aria-label="User id" placeholder="User id" required />
        <button class="primary">Look up</button>
      </form>
      {user === undefined ? (
        <div class="panel">
          <Empty>Enter an id, or click one in any list, to see that user's days and streaks.</Empty>
        </div>
      ) : (
        <Profile id={user} event={event} from={from} to={to ?? 'today'} today={today} />
      )}
    </>
  );
}

/** A profile does not repeat its range, so the days that the calendar draws are the ones that are sent. */
async function loadProfile(question: Question, options: CallOptions): Promise<Schemas['Profile'] & Span> {
  const { id, event, from, to, today } = question;
  const span = { from: readDay(from, today) || from, to: readDay(to, today) || to };
  return { ...(await api.getProfile({ id, event, ...span }, options)), ...span };
}

function Profile(question: Question): JSX.Element {
  return (
    <Answered answer={useAnswer(question, loadProfile)}>
      {({ userId, days, firstSeen, lastSeen, currentStreak, longestStreak, ...span }, { event }) =>
        firstSeen === null || lastSeen === null ? (
          <div class="panel">
            <Empty>
              User <bdi>{userId}</bdi> has never done “{event}”.
            </Empty>
          </div>
        ) : (
          <>
            <div class="cards">
              <Card label="First seen" value={formatDay(firstSeen)} />
              <Card label="Last seen" value={formatDay(lastSeen)} />
              <Card label="Current streak" value={counted(currentStreak, 'day')} />
              <Card label="Longest streak" value={counted(longestStreak, 'day')} />
            </div>
            <Panel
              title={`User ${userId}`}
              note={`Did “${event}” on ${counted(days.length, 'day')}, ${formatSpan(span)}`}
            >
              <Calendar span={span} activeDays={days} />
            </Panel>
          </>
        )
      }
    </Answered>
  );
}
