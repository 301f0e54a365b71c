import type { JSX } from 'preact';
import { navigate, useAddress } from '../address/address';
import { Picker } from '../controls/picker';
import { Panel } from '../parts/panel';
import { SegmentEditor } from '../segments/editors/group.editor';
import type { Leaf } from '../segments/segment-tree';
import { useService } from '../service/service-context';
import { startOfLast } from '../text/days';

/** Most filters are about a trait, so a new condition starts as one if there is any. */
function useFreshCondition(event: string): Leaf {
  const [trait] = useService().traits;
  return trait === undefined ? { event, from: startOfLast(30) } : { trait };
}

export function FilterControls({ event }: { event: string }): JSX.Element {
  const [{ filter, by }, { traits }, fresh] = [useAddress(), useService(), useFreshCondition(event)];
  return (
    <>
      <button
        aria-expanded={filter !== undefined}
        onClick={() => navigate({ filter: filter ? undefined : fresh })}
      >
        {filter ? 'Remove filter' : 'Filter'}
      </button>
      {(traits.length > 0 || by !== undefined) && (
        <span class="term">
          Break down by
          <Picker
            label="Break down by"
            value={by ?? ''}
            options={[['', 'Nothing'], ...traits.map((name) => [name, name] as const)]}
            onChange={(name) => navigate({ by: name || undefined })}
          />
        </span>
      )}
    </>
  );
}

export function FilterPanel({ event }: { event: string }): JSX.Element | null {
  const [{ filter }, fresh] = [useAddress(), useFreshCondition(event)];
  if (!filter) return null;
  return (
    <Panel
      title="Filter"
      note="Only these users are counted, in every report. A trait is taken as it is today."
    >
      <SegmentEditor value={filter} fresh={fresh} onChange={(edited) => navigate({ filter: edited })} />
    </Panel>
  );
}
