import { useLayoutEffect, useRef, useState } from 'preact/hooks';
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

/** Equal for two drafts that would save the same. */
export const spelled = (segment: Segment, { name, description, rollup }: Fields): string =>
  JSON.stringify([allOf(segmentOf(nodeOf(segment))), name.trim(), description, rollup]);

const itemOf = (opened = ''): string => `rollcall.draft.${opened}`;

const storedFields = (opened?: string): Fields | null =>
  JSON.parse(sessionStorage.getItem(itemOf(opened)) ?? 'null') as Fields | null;

const storeFields = (opened: string | undefined, fields: Fields): void =>
  sessionStorage.setItem(itemOf(opened), JSON.stringify(fields));

/**
 * The first edit of anything puts the segment in the address and the fields in the tab's storage, so that
 * both outlast another view and a reload. Until then, the draft follows what is saved.
 */
export function useDraft(fresh: Segment): Draft {
  const [{ segment: edited, saved: opened }, { savedSegments }] = [useAddress(), useService()];
  // The service's list lags behind a save. Until it is replaced, the save's own reply stands in.
  const [lastSave, setLastSave] = useState<{ receipt: SavedSegment; list: SavedSegment[] }>();
  const known = lastSave?.list === savedSegments ? [lastSave.receipt, ...savedSegments] : savedSegments;
  const saved = known.find(({ name }) => name === opened);
  const segment = edited ?? saved?.segment ?? fresh;
  const fields = (edited && storedFields(opened)) ?? { ...fieldsOf(saved), name: opened ?? '' };

  const shown = useRef<{ opened?: string; savedSegments: SavedSegment[] }>();
  useLayoutEffect(() => {
    // An edited segment may also come by a link.
    if (edited && !storedFields(opened)) storeFields(opened, fields);
    shown.current = { opened, savedSegments };
    return () => (shown.current = undefined);
  });

  function adopt(receipt: SavedSegment): void {
    const { name, version } = receipt;
    const isStillShown = shown.current && shown.current.opened === opened;
    if (isStillShown || name === opened) storeFields(name, { ...(storedFields(opened) ?? fields), version });
    if (!isStillShown) return;
    if (name !== opened) sessionStorage.removeItem(itemOf(opened));
    setLastSave({ receipt, list: shown.current!.savedSegments });
    amend({ saved: name });
  }

  return {
    segment,
    fields,
    opened,
    saved,
    adopt,
    edit(changed, changes) {
      storeFields(opened, { ...fields, ...changes });
      navigate({ segment: changed });
      // An address that stays the same would not be drawn again.
      amend({});
    },
    fill(changes) {
      storeFields(opened, { ...fields, ...changes });
      amend({ segment });
    },
  };
}
