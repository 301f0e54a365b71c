import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Segment } from '../../../client';
import { closeList, useAddress } from '../address/address';
import { Link } from '../address/link';
import { UserList } from './user-list';
import type { Source } from './user-source';

/** The builder counts users, so a list of accounts does not lead there. */
const refineLink = (segment: Segment): JSX.Element => (
  <Link class="button" to={{ view: 'segments', segment, saved: undefined }}>
    Refine
  </Link>
);

/** The users behind a count. The address says that it is open, so Back closes it. */
export function ListDialog({ source, title }: { source: Source; title?: string }): JSX.Element {
  const { listUnit } = useAddress();
  const unit = typeof source === 'string' ? undefined : listUnit;
  const dialog = useRef<HTMLDialogElement>(null);

  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    // Closing, unlike removal, gives the focus back to the count that was followed.
    return () => element.close();
  }, []);

  function closeFromBackdrop({ target, detail: clicks }: MouseEvent): void {
    // The second half of a double click on a count lands here too.
    if (target === dialog.current && clicks === 1) closeList();
  }

  return (
    <dialog ref={dialog} aria-labelledby="list-title" onCancel={closeList} onMouseDown={closeFromBackdrop}>
      <div>
        <header>
          <h2 id="list-title">{title ?? 'Users'}</h2>
          <button class="quiet" aria-label="Close" onClick={closeList}>
            ✕
          </button>
        </header>
        <UserList
          source={source}
          unit={unit}
          title={title}
          actions={unit === undefined ? refineLink : undefined}
        />
      </div>
    </dialog>
  );
}
