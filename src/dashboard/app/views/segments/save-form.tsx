import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Segment } from '../../../../client';
import { amend } from '../../address/address';
import { NotDone } from '../../parts/notices';
import { nodeOf, segmentOf } from '../../segments/segment-tree';
import { useAction } from '../../service/action.hook';
import { api, refresh, storedKey } from '../../service/api';
import { type SavedSegment, useService } from '../../service/service-context';

interface Props {
  segment: Segment;
  /** The saved segment that is being edited. */
  saved?: SavedSegment;
  isValid: boolean;
}

const formOf = (saved?: SavedSegment): { name: string; description: string; rollup: boolean } => ({
  name: saved?.name ?? '',
  description: saved?.description ?? '',
  rollup: Boolean(saved?.rollup),
});

const spelled = (segment: Segment, form: object): string =>
  JSON.stringify([segmentOf(nodeOf(segment)), form]);

export function SaveForm({ segment, saved, isValid }: Props): JSX.Element {
  const [form, setForm] = useState(formOf(saved));
  const { isBusy, failure, run } = useAction();
  const name = form.name.trim();
  const isTaken = useService().savedSegments.some((other) => other.name === name) && name !== saved?.name;
  const isSaved =
    saved !== undefined && spelled(saved.segment, formOf(saved)) === spelled(segment, { ...form, name });

  async function save(): Promise<void> {
    await api.saveSegment({ name, segment, description: form.description || undefined, rollup: form.rollup });
    amend({ saved: name, segment });
    refresh();
  }

  function submit(submission: Event): void {
    submission.preventDefault();
    if (isValid) run(save);
  }

  const textField = (field: 'name' | 'description', label: string): JSX.Element => (
    <input
      aria-label={label}
      placeholder={label}
      required={field === 'name'}
      value={form[field]}
      onInput={({ currentTarget }) => setForm({ ...form, [field]: currentTarget.value })}
    />
  );

  return (
    <form class="sentence save" aria-label="Save the segment" onSubmit={submit}>
      {textField('name', 'Name')}
      {textField('description', 'Description')}
      <label class="term">
        <input
          type="checkbox"
          checked={form.rollup}
          onChange={() => setForm({ ...form, rollup: !form.rollup })}
        />
        Roll up nightly
      </label>
      <button aria-disabled={isBusy || !isValid}>{isTaken ? 'Replace' : 'Save'}</button>
      <span class="note" role="status">
        {isTaken && 'Another segment has this name, and would be replaced.'}
        {!isTaken && saved && (isSaved ? 'Saved.' : 'Your changes are not saved yet.')}
        {!isTaken && !saved && storedKey() && 'Read keys cannot save.'}
      </span>
      <NotDone outcome="It was not saved." failure={failure} />
    </form>
  );
}
