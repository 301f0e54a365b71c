import type { JSX } from 'preact';
import { navigate, useAddress } from '../address/address';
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

export function FilterButton({ event }: { event: string }): JSX.Element {
  const [{ filter }, fresh] = [useAddress(), useFreshCondition(event)];
  return (
    <button
      aria-expanded={filter !== undefined}
      onClick={() => navigate({ filter: filter ? undefined : fresh })}
    >
      {filter ? 'Remove filter' : 'Filter'}
    </button>
  );
}

export function FilterPanel({ event, unit }: { event: string; unit?: string }): JSX.Element | null {
  const [{ filter }, fresh] = [useAddress(), useFreshCondition(event)];
  if (!filter) return null;
  const who =
    unit === undefined
      ? 'Only these users are counted, in every report.'
      : 'Only these accounts are counted. An account meets a condition if one of its users does.';
  return (
    <Panel title="Filter" note={`${who} A trait is taken as it is today.`}>
      <SegmentEditor value={filter} fresh={fresh} onChange={(edited) => navigate({ filter: edited })} />
    </Panel>
  );
}
