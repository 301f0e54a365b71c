import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

interface Props {
  label: string;
  class?: string;
  /** The first names the column of row headings. */
  headings: ComponentChildren[];
  /** Rows that stay pinned under the headings. */
  summary?: ComponentChildren;
  children: ComponentChildren;
}

/** How many rows and columns each key moves by. */
const MOVES: Partial<Record<string, [number, number]>> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

const CELL_LINKS = 'tbody a';

/** A table that scrolls under its pinned headings. Its links are one stop for Tab, and arrow keys move among them. */
export function Table({ label, class: kind = 'numbers', headings, summary, children }: Props): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const [hasMore, setHasMore] = useState(false);

  function measure(): void {
    const box = scroller.current!;
    setHasMore(box.scrollLeft + box.clientWidth < box.scrollWidth - 1);
    // The browser then scrolls a focused cell clear of the pinned row and column.
    box.style.scrollPaddingTop = `${box.querySelector('thead')!.offsetHeight + 6}px`;
    box.style.scrollPaddingLeft = `${box.querySelector('th')!.offsetWidth + 6}px`;
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    observer.observe(scroller.current!);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    const box = scroller.current!;
    const links = [...box.querySelectorAll<HTMLElement>(CELL_LINKS)];
    const stop = box.querySelector(`${CELL_LINKS}[tabindex="0"]`) ?? links[0];
    for (const link of links) link.tabIndex = link === stop ? 0 : -1;
    // A table without links needs the focus itself, to be scrolled by keys.
    box.tabIndex = stop ? -1 : 0;
  });

  return (
    <div class={hasMore ? 'table has-more' : 'table'}>
      <div ref={scroller} class="scroller" onScroll={measure} onKeyDown={moveFocus} onFocusIn={becomeStop}>
        <table class={kind} aria-label={label}>
          <thead>
            <tr>
              {headings.map((heading) => (
                <th scope="col">{heading}</th>
              ))}
            </tr>
            {summary}
          </thead>
          <tbody>{children}</tbody>
        </table>
      </div>
      {hasMore && <p class="note">Scroll for more columns →</p>}
    </div>
  );
}

function becomeStop({ target, currentTarget }: FocusEvent): void {
  if (!(target instanceof HTMLAnchorElement)) return;
  (currentTarget as Element).querySelector(`${CELL_LINKS}[tabindex="0"]`)?.setAttribute('tabindex', '-1');
  target.tabIndex = 0;
  if (target.matches(':focus-visible')) target.scrollIntoView({ block: 'nearest', inline: 'nearest' });
}

/** Goes to the next link in the key's direction, past any cells that have none. */
function moveFocus(event: KeyboardEvent): void {
  const [move, start] = [MOVES[event.key], (event.target as Element).closest<HTMLTableCellElement>('td, th')];
  if (!move || !start || event.altKey || event.metaKey) return;
  event.preventDefault();
  const { rows } = start.closest('table')!;
  const { rowIndex } = start.closest('tr')!;
  for (let steps = 1; ; steps++) {
    const cell = rows[rowIndex + steps * move[0]]?.cells[start.cellIndex + steps * move[1]];
    const link = cell?.querySelector('a');
    if (!cell || link) return link?.focus({ preventScroll: true });
  }
}
