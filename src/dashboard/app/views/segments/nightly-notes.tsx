import type { ComponentChildren, JSX } from 'preact';
import type { Caveat } from '../../segments/nightly';

interface Props {
  caveats: Caveat[];
  /** What to do about today, in the words of the place. */
  remedies: Partial<Record<Caveat['cause'], ComponentChildren>>;
}

/** What a reader should know of a segment that is rolled up nightly. The form, the list and the card say the same. */
export function NightlyNotes({ caveats, remedies }: Props): JSX.Element {
  return (
    <>
      {caveats.map(({ cause, text }) => (
        <span key={text} class={cause === 'else' ? 'caveat' : 'caveat pending'}>
          {text} {remedies[cause]}
        </span>
      ))}
    </>
  );
}
