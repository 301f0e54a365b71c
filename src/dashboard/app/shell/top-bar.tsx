import type { JSX } from 'preact';
import { opening, useAddress } from '../address/address';
import { Link } from '../address/link';
import { TABS, viewsBeside } from '../address/tabs';
import { forgetKey, refresh, storedKey } from '../service/api';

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
          {Object.entries(TABS).map(([name, [first]]) => (
            <Link
              key={name}
              to={opening(first)}
              aria-current={first === viewsBeside(view)[0] ? 'page' : undefined}
            >
              {name}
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
