import type { JSX } from 'preact';
import { useAddress } from '../address/address';
import { Link } from '../address/link';
import { VIEW_NAMES } from '../address/parameters';
import { forgetKey, refresh, storedKey } from '../service/api';
import { capitalized } from '../text/format';

export function TopBar({ isLocked }: { isLocked: boolean }): JSX.Element {
  const { view = 'overview' } = useAddress();
  return (
    <header class="top">
      <a class="brand" href="./">
        <img src="assets/icon.svg" alt="" width="24" height="24" />
        Rollcall
      </a>
      {!isLocked && (
        <nav aria-label="Views">
          {VIEW_NAMES.map((name) => (
            <Link
              key={name}
              to={{ view: name === 'overview' ? undefined : name }}
              aria-current={name === view ? 'page' : undefined}
            >
              {capitalized(name)}
            </Link>
          ))}
        </nav>
      )}
      <div class="tools">
        {!isLocked && (
          <button class="quiet" onClick={refresh}>
            Refresh
          </button>
        )}
        <a class="button quiet" href="docs">
          API
        </a>
        {!isLocked && storedKey() && (
          <button class="quiet" onClick={forgetKey}>
            Forget key
          </button>
        )}
      </div>
    </header>
  );
}
