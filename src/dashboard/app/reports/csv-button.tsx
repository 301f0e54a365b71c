import type { JSX } from 'preact';
import { saveFile } from '../parts/files';
import { NotDone } from '../parts/notices';
import { useAction } from '../service/action.hook';
import type { Query } from './scope.hook';

interface Props {
  /** Begins the file's name. */
  subject: string;
  query: Query;
  /** Asks for the report that is shown, as CSV. */
  ask: () => Promise<Response>;
}

export function CsvButton({ subject, query: { from, to, filter, by }, ask }: Props): JSX.Element {
  const { isBusy, failure, run } = useAction();
  const name = [subject, from, to, by && `by ${by}`, filter && 'filtered'].filter(Boolean).join(' ');
  const download = async (): Promise<void> => saveFile(await (await ask()).blob(), name, 'csv');
  return (
    <>
      <button
        class="quiet"
        aria-label="Download the report as CSV"
        aria-disabled={isBusy}
        onClick={() => run(download)}
      >
        ↓ CSV
      </button>
      <NotDone outcome="Nothing was saved." failure={failure} />
    </>
  );
}
