import type { JSX } from 'preact';
import type { Schemas } from '../../../../client';
import { Card } from '../../parts/card';
import { listsWithin } from '../../reports/audiences';
import type { Query } from '../../reports/scope.hook';
import { counted, formatCount, formatShare, formatSpan } from '../../text/format';
import { named } from '../../text/wording';

interface Props extends Query, Pick<Schemas['StickinessReport'], 'buckets'> {
  event: string;
  isPartial: boolean;
}

export function StickinessCards({ buckets, event, from, to, filter, isPartial }: Props): JSX.Element {
  const usersWith = (minDays: number): number =>
    buckets.slice(minDays - 1).reduce((sum, { count }) => sum + count, 0);
  const users = usersWith(1);
  const visits = buckets.reduce((sum, { days, count }) => sum + days * count, 0);
  const thresholds = new Set([1, 2, Math.ceil(buckets.length / 2), buckets.length]);
  const span = formatSpan({ from, to });
  const common = { note: isPartial ? `${span}, so far` : span, isPartial };
  return (
    <div class="cards">
      {[...thresholds]
        .filter((minDays) => minDays <= buckets.length)
        .map((minDays) => {
          const days = `${minDays > 1 && minDays === buckets.length ? 'all' : 'at least'} ${counted(minDays, 'day')}`;
          return (
            <Card
              key={minDays}
              {...common}
              label={`On ${days}`}
              value={formatCount(usersWith(minDays))}
              list={listsWithin(filter)(`Did ${named(event)} on ${days}, ${span}`, {
                event,
                from,
                to,
                minDays,
              })}
            >
              {users > 0 && `${formatShare(usersWith(minDays) / users)} of active users`}
            </Card>
          );
        })}
      <Card {...common} label="Average days" value={users > 0 ? (visits / users).toFixed(1) : '–'}>
        For each active user
      </Card>
    </div>
  );
}
