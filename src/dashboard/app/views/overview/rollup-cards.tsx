import type { JSX } from 'preact';
import type { CallOptions, Schemas } from '../../../../client';
import { useAddress } from '../../address/address';
import { ROLLUPS } from '../../lists/user-source';
import { Answered } from '../../parts/answered';
import { Card } from '../../parts/card';
import { caveatsOf } from '../../segments/nightly';
import { define } from '../../segments/segment-words';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { type SavedSegment, useService } from '../../service/service-context';
import { formatCount, formatSpan, formatTime } from '../../text/format';
import { named } from '../../text/wording';
import { NightlyNotes } from '../segments/nightly-notes';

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

/** The two built-in rollups, and those of saved segments. */
export function RollupCards(): JSX.Element {
  const [{ savedSegments }, { filter, where, unit }] = [useService(), useAddress()];
  return (
    <Answered answer={useAnswer(null, loadRollups)}>
      {(rollups) => (
        <section class="cards wide" aria-label="Rollups">
          {(filter ?? where ?? unit) && (
            <p class="note whole-line">These rollups count all users, whatever is chosen above.</p>
          )}
          {rollups.map((rollup) => (
            <RollupCard key={rollup.name} {...rollup} />
          ))}
          {savedSegments.map((saved) => (
            <SnapshotCard key={saved.name} {...saved} />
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
  from,
  to,
}: Rollup): JSX.Element {
  const { timeZone } = useService();
  const [{ title }, days] = [ROLLUPS[name], formatSpan({ from, to })];
  return (
    <Card
      label={title}
      value={formatCount(count)}
      note={`Did ${named(event)}, ${days}`}
      list={{ list: name, title }}
    >
      <code>{name}</code>{' '}
      <span class={precomputed ? 'state good' : 'state pending'}>
        {precomputed
          ? `Up to date, built ${formatTime(computedAt, timeZone)}`
          : 'Key behind; counted from the days'}
      </span>
      <LastError message={lastError} />
    </Card>
  );
}

/** One whose key may be wrong leads to its definition, and any other to its list. */
function SnapshotCard({ name, segment, description, rollup }: SavedSegment): JSX.Element | null {
  const service = useService();
  if (!rollup) return null;
  const { key, count, computedAt, lastError } = rollup;
  const caveats = caveatsOf(segment, service);
  const needsMending = lastError !== null || caveats.some(({ cause }) => cause !== 'else');
  const remedy = 'Open it to end it yesterday.';
  return (
    <Card
      label={name}
      value={computedAt ? formatCount(count) : '–'}
      note={description || `Users who ${define(segment, service)}`}
      list={
        needsMending
          ? { view: 'segments', saved: name, segment: undefined }
          : { list: { saved: name }, title: `In “${name}” now, which may differ from its snapshot` }
      }
    >
      <code>{key}</code>{' '}
      <span class="state">
        {computedAt ? `Snapshot of ${formatTime(computedAt, service.timeZone)}` : 'Not built yet'}
      </span>
      <NightlyNotes caveats={caveats} remedies={{ today: remedy, uses: remedy }} />
      <LastError message={lastError} />
    </Card>
  );
}

function LastError({ message }: { message: string | null }): JSX.Element | null {
  return message === null ? null : <span class="complaint">The last run failed: {message}</span>;
}
