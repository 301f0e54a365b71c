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

/** A heading with more letters than this gets a column of fixed width, in which it wraps. */
const SHORT_HEADING = 32;

/** Between the pinned row or column and a cell that is scrolled up to it, in pixels. */
const GAP = 6;

/** A table that scrolls under its pinned headings. Its links are one stop for Tab, and arrow keys move among them. */
export function Table({ label, class: kind = 'numbers', headings, summary, children }: Props): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const [hasMore, setHasMore] = useState(false);

  function measure(): void {
    const box = scroller.current!;
    setHasMore(box.scrollLeft + box.clientWidth < box.scrollWidth - 1);
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      fitToPinned(scroller.current!);
      measure();
    });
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
                <th scope="col">
                  <span
                    class={typeof heading === 'string' && heading.length > SHORT_HEADING ? 'long' : undefined}
                  >
                    {heading}
                  </span>
                </th>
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

/** Keeps the pinned row and column from covering a part of a number, or of a cell that has the focus. */
function fitToPinned(box: HTMLElement): void {
  const [table, head] = [box.querySelector('table')!, box.querySelector('thead')!];
  const [names, ...columns] = head.rows[0]!.cells;
  const isTall = head.offsetHeight > innerHeight / 4;
  head.style.position = isTall ? 'static' : '';
  box.style.scrollPaddingTop = `${(isTall ? 0 : head.offsetHeight) + GAP}px`;
  box.style.scrollPaddingLeft = `${names!.offsetWidth + GAP}px`;

  // Scrolling stops where a column begins. Some room after the last one makes that true of its end too.
  table.style.borderRight = '';
  const overflow = head.offsetWidth - box.clientWidth;
  const stops = columns.map(({ offsetLeft }) => offsetLeft - names!.offsetWidth - GAP);
  const lastStop = overflow > 1 ? stops.find((stop) => stop >= overflow) : undefined;
  if (lastStop) table.style.borderRight = `${lastStop - overflow}px solid transparent`;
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
