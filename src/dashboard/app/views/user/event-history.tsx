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
              <Streak label="Current streak" days={currentStreak} seenEarlier={seenEarlier} />
              <Streak label="Longest streak" days={longestStreak} seenEarlier={seenEarlier} />
            </div>
          </Panel>
        )
      }
    </Answered>
  );
}

function Streak({
  label,
  days,
  seenEarlier,
}: {
  label: string;
  days: number;
  seenEarlier?: boolean;
}): JSX.Element {
  return (
    <Card
      label={label}
      value={counted(days, 'day')}
      note={seenEarlier ? 'Of the days that are kept' : undefined}
    />
  );
}
