import type { ComponentProps, JSX, Ref } from 'preact';
import { hrefOf, navigate } from './address';
import type { Address } from './parameters';

interface Props extends ComponentProps<'a'> {
  to: Address;
  /** Preact keeps `ref` for the component itself. */
  anchorRef?: Ref<HTMLAnchorElement>;
}

/** A real link, so it can be copied or opened in a new tab; a plain click stays on the page. */
export function Link({ to, anchorRef, ...props }: Props): JSX.Element {
  function follow(event: MouseEvent): void {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to);
  }
  return <a {...props} ref={anchorRef} href={hrefOf(to)} onClick={follow} />;
}
