import type { JSX } from 'preact';
import { saveFile } from '../parts/files';
import { NotDone } from '../parts/notices';
import { useAction } from '../service/action.hook';
import { narrowingWords } from './audiences';
import type { Query } from './scope';

interface Props {
  /** Tells two buttons of one view apart. */
  what?: string;
  /** Begins the file's name. */
  subject: string;
  /** All that the report was asked. */
  query: Query;
  /** Asks for the report that is shown, as CSV. */
  ask: () => Promise<Response>;
}

export function CsvButton({ what = 'the report', subject, query, ask }: Props): JSX.Element {
  const { isBusy, failure, run } = useAction();
  const { from, to, unit, byProperty, by = byProperty } = query;
  const name = [subject, unit, from, to, by && `by ${by}`, ...narrowingWords(query)]
    .filter(Boolean)
    .join(' ');
  const download = async (): Promise<void> => saveFile(await (await ask()).blob(), name, query, 'csv');
  return (
    <>
      <button
        class="quiet"
        aria-label={`Download ${what} as CSV`}
        aria-disabled={isBusy}
        onClick={() => run(download)}
      >
        ↓ CSV
      </button>
      <NotDone outcome="Nothing was saved." failure={failure} />
    </>
  );
}
