import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Link } from '../../address/link';
import { NotDone } from '../../parts/notices';
import { Panel } from '../../parts/panel';
import { describe } from '../../segments/segment-words';
import { useAction } from '../../service/action.hook';
import { api, refresh } from '../../service/api';
import { type SavedSegment, useService } from '../../service/service-context';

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

function Entry({ name, segment, description, rollup }: SavedSegment): JSX.Element {
  const service = useService();
  const [isConfirming, setIsConfirming] = useState(false);
  const { failure, run } = useAction();

  function remove(): void {
    setIsConfirming(false);
    run(() => api.deleteSavedSegment({ name }).then(refresh));
  }

  return (
    <li aria-label={name}>
      <div>
        <strong>{name}</strong> {rollup && <span class="chip">Nightly</span>}
        <p class="note">{description || `Users who ${describe(segment, service)}`}</p>
      </div>
      {isConfirming ? (
        <button class="danger" onClick={remove}>
          Delete for good
        </button>
      ) : (
        <Link class="button quiet" to={{ view: 'segments', saved: name, segment: undefined }}>
          Edit
        </Link>
      )}
      <button class="quiet" onClick={({ detail: clicks }) => clicks < 2 && setIsConfirming(!isConfirming)}>
        {isConfirming ? 'Keep' : 'Delete'}
      </button>
      <NotDone outcome="It was not deleted." failure={failure} />
    </li>
  );
}
