import type { JSX } from 'preact';
import { type Service, usualEvent, useService } from '../service/service-context';
import { RemoveButton, Select } from './choices';
import { CountField } from './fields';
import { usePassingFocus } from './focus';
import { LIMITS, type Objection } from './objections';
import { EventPicker } from './picker';

export type Attempts = 'first' | 'any';

const ATTEMPTS: [Attempts, string][] = [
  ['any', 'of any attempt'],
  ['first', 'of the first attempt'],
];

interface Props {
  steps: string[];
  within: number;
  attempts: Attempts;
  objection?: Objection;
  onSteps: (steps: string[]) => void;
  onWithin: (days: number) => void;
  onAttempts: (attempts: Attempts) => void;
}

/** The steps and one more: an event that is no step yet, or else the last step again. */
const withNextStep = ({ events }: Service, steps: string[]): string[] => [
  ...steps,
  events.find(({ name }) => !steps.includes(name))?.name ?? steps.at(-1)!,
];

/** What a new funnel starts as. */
export function firstSteps(service: Service, first = usualEvent(service)): string[] {
  return withNextStep(service, [first]);
}

/** A funnel's steps and its window, as part of a sentence. */
export function StepsEditor(props: Props): JSX.Element {
  const { steps, within, attempts, objection, onSteps, onWithin, onAttempts } = props;
  const [service, addButton] = [useService(), usePassingFocus()];
  return (
    <>
      {steps.map((event, index) => (
        <span class="term">
          {index > 0 && 'then'}
          <EventPicker
            label={`Step ${index + 1}`}
            value={event}
            objection={objection}
            onChange={(name) => onSteps(steps.with(index, name))}
          />
          {steps.length > 2 && (
            <RemoveButton
              label={`Remove step ${index + 1}`}
              onRemove={() => onSteps(steps.toSpliced(index, 1))}
            />
          )}
        </span>
      ))}
      {steps.length < LIMITS.steps && (
        <button ref={addButton} class="add" onClick={() => onSteps(withNextStep(service, steps))}>
          Add step
        </button>
      )}
      <span class="term">
        within <CountField label="Within" value={within} objection={objection} onChange={onWithin} /> days
      </span>
      <Select label="Attempts" value={attempts} options={ATTEMPTS} onChange={onAttempts} />
    </>
  );
}
