import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Segment } from '../../../client';
import { api, explain } from '../data/api';

/** The browser reads the file some time after the click. */
const FILE_LIFETIME_MS = 60_000;

export function DownloadButton({ segment }: { segment: Segment }): JSX.Element {
  const [{ isBusy, failure }, setState] = useState<{ isBusy?: boolean; failure?: string }>({});

  function start(): void {
    if (isBusy) return;
    setState({ isBusy: true });
    download(segment).then(
      () => setState({}),
      (error: unknown) => setState({ failure: explain(error) }),
    );
  }

  return (
    <>
      <button class="primary" aria-disabled={isBusy} onClick={start}>
        {isBusy ? 'Downloading…' : 'Download CSV'}
      </button>
      {failure && (
        <p class="complaint" role="alert">
          Nothing was saved. {failure}
        </p>
      )}
    </>
  );
}

/** Saves only once the whole file is there, so a broken connection leaves no short one. */
async function download(segment: Segment): Promise<void> {
  const href = URL.createObjectURL(await (await api.exportSegment({ segment })).blob());
  Object.assign(document.createElement('a'), { href, download: 'users.csv' }).click();
  setTimeout(() => URL.revokeObjectURL(href), FILE_LIFETIME_MS);
}
