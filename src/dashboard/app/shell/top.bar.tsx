import type { JSX } from 'preact';
import { useAddress } from '../data/address';
import { changeKey, refresh, storedKey } from '../data/api';
import { capitalized } from '../data/format';
import { Link } from '../parts/link';
import { VIEW_NAMES } from './views';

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
          <button class="quiet" onClick={() => changeKey(undefined)}>
            Forget key
          </button>
        )}
      </div>
    </header>
  );
}
