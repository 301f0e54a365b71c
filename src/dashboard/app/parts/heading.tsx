import type { ComponentChildren, JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { opening, useAddress } from '../address/address';
import { Link } from '../address/link';
import { viewsBeside } from '../address/tabs';
import { capitalized } from '../text/format';

/** A view's title, among links to the other views of its tab. */
export function Heading({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  const { view = 'overview' } = useAddress();
  useEffect(() => {
    document.title = `${title} · Rollcall`;
  }, [title]);
  return (
    <header class="heading">
      <div class="titles">
        {viewsBeside(view).map((name) =>
          name === view ? <h1>{title}</h1> : <Link to={opening(name)}>{capitalized(name)}</Link>,
        )}
      </div>
      {children}
    </header>
  );
}
