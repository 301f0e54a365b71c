import type { JSX } from 'preact';
import { Answered } from '../../parts/answered';
import { Card } from '../../parts/card';
import { Empty } from '../../parts/notices';
import { Panel } from '../../parts/panel';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import type { Span } from '../../text/days';
import { capitalized, counted, formatDay, formatSpan } from '../../text/format';
import { named } from '../../text/wording';
import { Calendar } from './user-calendar';

/** One user's days of one event. */
export function EventHistory({ id, event, span }: { id: string; event: string; span: Span }): JSX.Element {
  return (
    <Answered answer={useAnswer({ id, event, ...span }, api.getProfile)}>
      {({ days, firstSeen, lastSeen, currentStreak, longestStreak, seenEarlier }) =>
        firstSeen === null || lastSeen === null ? (
          <div class="panel">
            <Empty>
              {seenEarlier
                ? `This user did ${named(event)} only on days that are no longer kept.`
                : `This user has never done ${named(event)}.`}
            </Empty>
          </div>
        ) : (
          <Panel
            title={capitalized(named(event))}
            note={`Did ${named(event)} on ${counted(days.length, 'day')}, ${formatSpan(span)}`}
          >
            <Calendar span={span} activeDays={days} />
            <div class="cards plain">
              <Card
                label="First seen"
                value={`${seenEarlier ? 'Before ' : ''}${formatDay(firstSeen)}`}
                note={seenEarlier ? 'On a day that is no longer kept' : undefined}
              />
              <Card label="Last seen" value={formatDay(lastSeen)} />
              <Card label="Current streak" value={counted(currentStreak, 'day')} />
              <Card label="Longest streak" value={counted(longestStreak, 'day')} />
            </div>
          </Panel>
        )
      }
    </Answered>
  );
}
