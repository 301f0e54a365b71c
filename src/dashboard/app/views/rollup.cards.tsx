import type { JSX } from 'preact';
import type { CallOptions, Schemas } from '../../../client';
import { useAnswer } from '../data/answer.hook';
import { api } from '../data/api';
import { formatCount, formatSpan, formatTime } from '../data/format';
import { useService } from '../data/service.context';
import { listOf, ROLLUPS } from '../lists/user.source';
import { Answered } from '../parts/answered';
import { Card } from '../parts/card';

type Rollup = Schemas['RollupAnswer'] & Pick<Schemas['RollupStatus'], 'lastError'>;

async function loadRollups(_: null, options: CallOptions): Promise<Rollup[]> {
  const { rollups } = await api.getRollupStatus({}, options);
  return Promise.all(
    rollups.map(async ({ name, lastError }) => ({
      ...(await api.countRollup({ name }, options)),
      lastError,
    })),
  );
}

export function RollupCards(): JSX.Element {
  return (
    <Answered answer={useAnswer(null, loadRollups)}>
      {(rollups) => (
        <section class="cards wide" aria-label="Rollups">
          {rollups.map((rollup) => (
            <RollupCard key={rollup.name} {...rollup} />
          ))}
        </section>
      )}
    </Answered>
  );
}

function RollupCard({
  name,
  event,
  count,
  precomputed,
  computedAt,
  lastError,
  ...span
}: Rollup): JSX.Element {
  const { timeZone } = useService();
  const { title } = ROLLUPS[name];
  return (
    <Card
      label={title}
      value={formatCount(count)}
      note={`Did “${event}”, ${formatSpan(span)}`}
      list={listOf(title, name)}
    >
      <code>{name}</code>{' '}
      <span class={precomputed ? 'state good' : 'state pending'}>
        {precomputed
          ? `Up to date, built ${formatTime(computedAt, timeZone)}`
          : 'Key behind; counted from the days'}
      </span>
      {lastError && <span class="complaint">The last run failed: {lastError}</span>}
    </Card>
  );
}
