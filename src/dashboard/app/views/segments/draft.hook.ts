import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Segment } from '../../../../client';
import { amend, navigate, useAddress } from '../../address/address';
import { allOf, nodeOf, segmentOf } from '../../segments/segment-tree';
import { type SavedSegment, useService } from '../../service/service-context';

/** What the form holds beside the segment, which is in the address. */
export interface Fields {
  name: string;
  description: string;
  rollup: boolean;
  /** That of the saved segment when the editing began. */
  version?: string;
}

/** A segment that is being built or edited. */
export interface Draft {
  segment: Segment;
  fields: Fields;
  /** The name of the saved segment that was opened, and that segment if it still exists. */
  opened?: string;
  saved?: SavedSegment;
  /** Changes the segment, as a step for Back. */
  edit: (segment: Segment, fields?: Partial<Fields>) => void;
  fill: (fields: Partial<Fields>) => void;
  /** Goes on with the segment that was saved, and with all that was entered in the meantime. */
  adopt: (receipt: SavedSegment) => void;
}

export const fieldsOf = (saved?: SavedSegment): Fields => ({
  name: saved?.name ?? '',
  description: saved?.description ?? '',
  rollup: Boolean(saved?.rollup),
  version: saved?.version,
});

/** Equal for two segments that only the builder's own spelling sets apart. */
const textOf = (segment: Segment): string => JSON.stringify(allOf(segmentOf(nodeOf(segment))));

/** Equal for two drafts that would save the same. */
export const spelled = (segment: Segment, { name, description, rollup }: Fields): string =>
  JSON.stringify([textOf(segment), name.trim(), description, rollup]);

/** A draft in the tab's storage. */
interface Stored {
  fields: Fields;
  /** Those that it has been through. Any other segment, as from a link or from Refine, is another draft. */
  segments: string[];
}

/** More than Back can reach. */
const MAX_STORED_SEGMENTS = 200;

const itemOf = (opened = ''): string => `rollcall.draft.${opened}`;

function storedDraft(opened: string | undefined, segment: Segment | undefined): Stored | undefined {
  const stored = JSON.parse(sessionStorage.getItem(itemOf(opened)) ?? 'null') as Stored | null;
  return segment && stored?.segments.includes(textOf(segment)) ? stored : undefined;
}

const storeDraft = (opened: string | undefined, stored: Stored): void =>
  sessionStorage.setItem(itemOf(opened), JSON.stringify(stored));

/**
 * The first edit of anything puts the segment in the address and the fields in the tab's storage, so that
 * both outlast another view, a reload and a change of key. Until then, the draft follows what is saved.
 */
export function useDraft(fresh: Segment): Draft {
  const [{ segment: edited, saved: opened }, { savedSegments }] = [useAddress(), useService()];
  // The service's list lags behind a save. Until it is replaced, the save's own reply stands in.
  const [lastSave, setLastSave] = useState<{ receipt: SavedSegment; list: SavedSegment[] }>();
  const known = lastSave?.list === savedSegments ? [lastSave.receipt, ...savedSegments] : savedSegments;
  const saved = known.find(({ name }) => name === opened);
  const segment = edited ?? saved?.segment ?? fresh;
  const stored = storedDraft(opened, edited);
  // An edit that came by a link is not stored, and must still know which version it began with.
  const savedAtFirst = useMemo(() => saved, [opened, edited === undefined]);
  const fields = stored?.fields ?? { ...fieldsOf(edited ? savedAtFirst : saved), name: opened ?? '' };

  function keep(changed: Segment, changes?: Partial<Fields>): void {
    const earlier = (stored?.segments ?? [textOf(segment)]).filter((text) => text !== textOf(changed));
    const segments = [...earlier, textOf(changed)].slice(-MAX_STORED_SEGMENTS);
    storeDraft(opened, { fields: { ...fields, ...changes }, segments });
  }

  const shown = useRef<{ opened?: string; edited?: Segment; savedSegments: SavedSegment[] }>();
  useLayoutEffect(() => {
    shown.current = { opened, edited, savedSegments };
    return () => (shown.current = undefined);
  });

  function adopt(receipt: SavedSegment): void {
    const [{ name, version }, now] = [receipt, shown.current];
    const latest = storedDraft(opened, receipt.segment);
    // Another draft has taken its place.
    if (!latest) return;
    const isStillShown = now && now.opened === opened && storedDraft(opened, now.edited);
    if (isStillShown || name === opened)
      storeDraft(name, { ...latest, fields: { ...latest.fields, version } });
    if (!isStillShown) return;
    if (name !== opened) sessionStorage.removeItem(itemOf(opened));
    setLastSave({ receipt, list: now.savedSegments });
    amend({ saved: name });
  }

  return {
    segment,
    fields,
    opened,
    saved,
    adopt,
    edit(changed, changes) {
      keep(changed, changes);
      navigate({ segment: changed });
      // An address that stays the same would not be drawn again.
      amend({});
    },
    fill(changes) {
      keep(segment, changes);
      amend({ segment });
    },
  };
}
