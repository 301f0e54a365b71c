import type { ComponentProps, JSX } from 'preact';
import { hrefOf, navigate } from './address';
import type { Address } from './parameters';

/** A real link, so it can be copied or opened in a new tab; a plain click stays on the page. */
export function Link({ to, ...props }: { to: Address } & ComponentProps<'a'>): JSX.Element {
  function follow(event: MouseEvent): void {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to);
  }
  return <a {...props} href={hrefOf(to)} onClick={follow} />;
}
