import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { closeList } from '../data/address';
import { Link } from '../parts/link';
import { UserList } from './user.list';
import { readSource } from './user.source';

/** The users behind a count. The address says that it is open, so Back closes it. */
export function ListDialog({ list, title = 'Users' }: { list: string; title?: string }): JSX.Element {
  const source = readSource(list);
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
          <h2 id="list-title">{title}</h2>
          <button class="quiet" aria-label="Close" onClick={closeList}>
            ✕
          </button>
        </header>
        <UserList
          source={source}
          actions={(segment) => (
            <Link class="button" to={{ view: 'segments', segment: JSON.stringify(segment) }}>
              Refine
            </Link>
          )}
        />
      </div>
    </dialog>
  );
}
