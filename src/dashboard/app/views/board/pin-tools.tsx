import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Schemas } from '../../../../client';
import { RemoveButton } from '../../controls/choices';
import { NameForm, useOpener } from '../../controls/name-form';
import { NotDone } from '../../parts/notices';
import { useAction } from '../../service/action.hook';
import { api } from '../../service/api';

interface Props {
  pin: Schemas['Pin'];
  position: number;
  /** How many there are. */
  pins: number;
  reload: () => void;
}

/** Renames, moves and removes a pin, for everybody. */
export function PinTools({ pin: { id, name }, position, pins, reload }: Props): JSX.Element {
  const [isNaming, setIsNaming] = useState(false);
  const [isRemoving, setIsRemoving] = useState(false);
  const [{ isBusy, failure, run }, opener] = [useAction(), useOpener(isNaming)];

  // An element loses the focus when it is moved in the page.
  const pressed = useRef<HTMLElement | null>(null);
  useLayoutEffect(() => {
    pressed.current?.focus();
    pressed.current = null;
  }, [position]);

  const change = (work: () => Promise<unknown>): void => run(() => work().then(reload));

  const mover = (label: string, arrow: string, to: number): JSX.Element => (
    <button
      class="quiet"
      aria-label={label}
      aria-disabled={to < 0 || to >= pins}
      onClick={({ currentTarget }) => {
        if (to < 0 || to >= pins) return;
        pressed.current = currentTarget;
        change(() => api.updatePin({ id, position: to }));
      }}
    >
      {arrow}
    </button>
  );

  return (
    <div class="actions pin-tools">
      {isNaming ? (
        <NameForm
          name={name}
          verb="Rename"
          isBusy={isBusy}
          onSubmit={(entered) =>
            change(() => api.updatePin({ id, name: entered }).then(() => setIsNaming(false)))
          }
          onCancel={() => setIsNaming(false)}
        />
      ) : (
        <>
          {isRemoving ? (
            <RemoveButton label="Remove for everyone" onRemove={() => change(() => api.deletePin({ id }))}>
              Remove for everyone
            </RemoveButton>
          ) : (
            <>
              {mover('Move earlier', '←', position - 1)}
              {mover('Move later', '→', position + 1)}
              <button ref={opener} class="quiet" onClick={() => setIsNaming(true)}>
                Rename
              </button>
            </>
          )}
          <button class="quiet" onClick={({ detail: clicks }) => clicks < 2 && setIsRemoving(!isRemoving)}>
            {isRemoving ? 'Keep' : 'Remove'}
          </button>
        </>
      )}
      <NotDone outcome="The board was not changed." failure={failure} />
    </div>
  );
}
