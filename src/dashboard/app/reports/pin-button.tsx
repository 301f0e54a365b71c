import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Link } from '../address/link';
import { type Address, searchOf } from '../address/parameters';
import { NameForm, useOpener } from '../controls/name-form';
import { NotDone } from '../parts/notices';
import { useAction } from '../service/action.hook';
import { api } from '../service/api';
import { narrowingWords } from './audiences';

interface Props {
  title: string;
  report: Address;
  isValid: boolean;
}

/** Puts a report on everybody's board, as it is set up now. */
export function PinButton({ title, report, isValid }: Props): JSX.Element {
  const [isNaming, setIsNaming] = useState(false);
  const [pinned, setPinned] = useState<string>();
  const [{ isBusy, failure, run }, opener] = [useAction(), useOpener(isNaming)];
  const query = searchOf(report);

  async function pin(name: string): Promise<void> {
    await api.createPin({ name, query });
    setPinned(query);
    setIsNaming(false);
  }

  if (isNaming) {
    return (
      <>
        <NameForm
          name={[title, ...narrowingWords(report)].join(' · ')}
          verb="Pin"
          isBusy={isBusy || !isValid}
          onSubmit={(name) => isValid && run(() => pin(name))}
          onCancel={() => setIsNaming(false)}
        />
        <NotDone outcome="It was not pinned." failure={failure} />
      </>
    );
  }
  return (
    <>
      {pinned === query && (
        <span class="note pinned" role="status">
          Pinned to <Link to={{ view: 'board' }}>the board</Link>.
        </span>
      )}
      <button ref={opener} aria-disabled={!isValid} onClick={() => setIsNaming(isValid)}>
        Pin to board
      </button>
    </>
  );
}
