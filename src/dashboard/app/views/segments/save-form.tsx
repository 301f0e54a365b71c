import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import type { Segment } from '../../../../client';
import { Link } from '../../address/link';
import { Alert, NotDone } from '../../parts/notices';
import { caveatsOf, endingYesterday, withCopiesEndingYesterday } from '../../segments/nightly';
import { segmentObjection } from '../../segments/segment-objections';
import { nodeOf } from '../../segments/segment-tree';
import { useService } from '../../service/service-context';
import { type Draft, fieldsOf, spelled } from './draft.hook';
import { NightlyNotes } from './nightly-notes';
import type { Save } from './save.hook';

interface Props {
  draft: Draft;
  save: Save;
}

export function SaveForm({ draft, save }: Props): JSX.Element {
  const [service, submitButton] = [useService(), useRef<HTMLButtonElement>(null)];
  const { segment, fields, saved } = draft;
  const { isBusy, question } = save;
  const isRenamed = saved !== undefined && ![saved.name, ''].includes(fields.name.trim());
  const isOff = isBusy || segmentObjection(nodeOf(segment), service) !== undefined;

  function submit(isCopy: boolean): void {
    if (isOff) return;
    const final = fields.rollup ? endingYesterday(segment) : segment;
    draft.edit(final);
    if (!segmentObjection(nodeOf(final), service)) save.start(final, isCopy);
  }

  /** The button that is pressed goes away, so Save takes the focus. */
  const focusSave = (): void => submitButton.current!.focus();
  const thenFocus = (act: () => void) => (): void => {
    focusSave();
    act();
  };

  const textField = (field: 'name' | 'description', label: string): JSX.Element => (
    <input
      aria-label={label}
      placeholder={label}
      required={field === 'name'}
      value={fields[field]}
      onInput={({ currentTarget }) => draft.fill({ [field]: currentTarget.value })}
    />
  );

  const copyIn = thenFocus(() => draft.edit(withCopiesEndingYesterday(segment, service)));
  const remedies = {
    today: 'Saving moves it back a day, to end yesterday.',
    uses: (
      <button type="button" class="add" onClick={copyIn}>
        Use a copy that ends yesterday
      </button>
    ),
  };

  return (
    <form
      class="sentence save"
      aria-label="Save the segment"
      onSubmit={(submission) => {
        submission.preventDefault();
        submit(false);
      }}
    >
      {textField('name', 'Name')}
      {textField('description', 'Description')}
      <NightlyBox draft={draft} />
      <button ref={submitButton} aria-disabled={isOff}>
        {isRenamed ? 'Rename' : 'Save'}
      </button>
      {isRenamed && (
        <button type="button" aria-disabled={isOff} onClick={thenFocus(() => submit(true))}>
          Save as a copy
        </button>
      )}
      <Status draft={draft} save={save} onLeave={focusSave} />
      {fields.rollup && (
        <p class="note nightly">
          Its key is built at midnight, so its moving ranges end yesterday.
          <NightlyNotes caveats={caveatsOf(segment, service)} remedies={remedies} />
        </p>
      )}
      {question && (
        <div class="warning question" role="alert">
          <p>{question.text}</p>
          <button type="button" class="danger" onClick={thenFocus(question.agree)}>
            {question.verb}
          </button>
          <button type="button" class="quiet" onClick={thenFocus(question.cancel)}>
            Cancel
          </button>
        </div>
      )}
      {save.leftover && <Alert message={save.leftover} />}
      <NotDone outcome="It was not saved." failure={save.failure} />
    </form>
  );
}

/** Ticking it ends the ranges yesterday at once. Unticking it puts them back, unless they were edited since. */
function NightlyBox({ draft: { segment, fields, edit } }: { draft: Draft }): JSX.Element {
  const before = useRef<Segment>();

  function toggle(): void {
    if (!fields.rollup) {
      before.current = segment;
      return edit(endingYesterday(segment), { rollup: true });
    }
    const isUntouched =
      before.current && spelled(endingYesterday(before.current), fields) === spelled(segment, fields);
    edit(isUntouched ? before.current! : segment, { rollup: false });
  }

  return (
    <label class="term">
      <input type="checkbox" checked={fields.rollup} onChange={toggle} />
      Roll up nightly
    </label>
  );
}

function Status({
  draft: { segment, fields, saved },
  save,
  onLeave,
}: Props & { onLeave: () => void }): JSX.Element {
  const { role } = useService();
  const isChanged = saved && spelled(saved.segment, fieldsOf(saved)) !== spelled(segment, fields);

  function words(): string | undefined {
    if (save.isBusy) return 'Saving…';
    if (role !== 'admin') return `Yours is a ${role} key, and saving needs an admin key.`;
    if (!saved) return undefined;
    if (!isChanged) return 'Saved.';
    return saved.version === fields.version
      ? 'Your changes are not saved yet.'
      : 'It has been changed since you opened it.';
  }

  return (
    <>
      <span class="note" role="status">
        {words()}
      </span>
      {isChanged && !save.isBusy && (
        <Link class="button quiet" to={{ segment: undefined }} onClickCapture={onLeave}>
          Show what is saved
        </Link>
      )}
    </>
  );
}
