import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Link } from '../../address/link';
import { RemoveButton } from '../../controls/choices';
import { NotDone } from '../../parts/notices';
import { Panel } from '../../parts/panel';
import { caveatsOf } from '../../segments/nightly';
import { define } from '../../segments/segment-words';
import { useAction } from '../../service/action.hook';
import { api, refresh } from '../../service/api';
import { type SavedSegment, useService } from '../../service/service-context';
import { NightlyNotes } from './nightly-notes';
import { isOutdated } from './saving';

export function SavedList(): JSX.Element | null {
  const { savedSegments } = useService();
  if (savedSegments.length === 0) return null;
  return (
    <Panel
      title="Saved segments"
      note="Any filter or segment can use them. Those rolled up nightly are on the overview."
    >
      <ul class="saved">
        {savedSegments.map((saved) => (
          <Entry key={saved.name} {...saved} />
        ))}
      </ul>
    </Panel>
  );
}

function Entry({ name, version, segment, description, rollup }: SavedSegment): JSX.Element {
  const service = useService();
  // The version that was on the page when Delete was pressed. No other is deleted.
  const [doomed, setDoomed] = useState<string>();
  const { failure, run } = useAction();

  async function remove(): Promise<void> {
    try {
      await api.deleteSavedSegment({ name, ifVersion: doomed });
      refresh();
    } catch (error) {
      setDoomed(undefined);
      if (!isOutdated(error)) throw error;
      refresh();
      throw new Error('Somebody has changed it meanwhile. Look at it again first.', { cause: error });
    }
  }

  const remedy = 'Edit it to end it yesterday.';
  return (
    <li aria-label={name}>
      <div>
        <strong>{name}</strong> {rollup && <span class="chip">Nightly</span>}
        <p class="note">
          {description || `Users who ${define(segment, service)}`}
          {rollup && (
            <NightlyNotes caveats={caveatsOf(segment, service)} remedies={{ today: remedy, uses: remedy }} />
          )}
        </p>
      </div>
      {doomed ? (
        <RemoveButton label="Delete for good" onRemove={() => run(remove)}>
          Delete for good
        </RemoveButton>
      ) : (
        <Link class="button quiet" to={{ view: 'segments', saved: name, segment: undefined }}>
          Edit
        </Link>
      )}
      <button
        class="quiet"
        onClick={({ detail: clicks }) => clicks < 2 && setDoomed(doomed ? undefined : version)}
      >
        {doomed ? 'Keep' : 'Delete'}
      </button>
      <NotDone outcome="It was not deleted." failure={failure} />
    </li>
  );
}
