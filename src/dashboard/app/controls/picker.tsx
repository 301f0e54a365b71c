import type { JSX } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { CallOptions } from '../../../client';
import { type Answer, useAnswer } from '../service/answer.hook';
import { useService } from '../service/service-context';
import { formatCount } from '../text/format';
import { ANY_EVENT } from '../text/wording';
import { type ChoiceProps, type ControlProps, Select } from './choices';

/** More options than this are searched, and not scrolled through. */
const MOST_LISTED = 30;
/** The service is asked once the typing has paused for so long. */
const TYPING_MS = 200;
/** The least width of the open list. It moves left where the window has no room for that. */
const LIST_PIXELS = 220;

export interface Found {
  options: ChoiceProps<string>['options'];
  /** Whether more match than were sent. */
  hasMore: boolean;
}

interface PickerProps extends ChoiceProps<string> {
  /** Searches at the service. For names that are too many for `options` to hold them all. */
  find?: (text: string, options: CallOptions) => Promise<Found>;
}

/** Chooses one of the names in the data, of which there may be a million. */
export function Picker(props: PickerProps): JSX.Element {
  return props.find || props.options.length > MOST_LISTED ? <SearchBox {...props} /> : <Select {...props} />;
}

export function EventPicker(props: ControlProps<string>): JSX.Element {
  const events = useService().events.map(({ name }) => [name, name] as const);
  return <Picker {...props} options={[[ANY_EVENT, 'Any event'], ...events]} />;
}

export interface AdderProps extends Pick<PickerProps, 'label' | 'options' | 'find'> {
  /** Stands in the empty box. */
  prompt: string;
  onAdd: (option: string) => void;
}

/** Adds one of some options at a click or Enter. A select would add each one that the arrow keys pass. */
export function Adder({ onAdd, ...props }: AdderProps): JSX.Element {
  return <SearchBox {...props} value="" onChange={onAdd} />;
}

function SearchBox(props: PickerProps & { prompt?: string }): JSX.Element {
  const { label, value, options, onChange, objection, find, prompt } = props;
  const [id, box, list] = [useId(), useRef<HTMLInputElement>(null), useRef<HTMLUListElement>(null)];
  const [search, setSearch] = useState<{ text: string; index: number; isEntered?: boolean }>();
  const chosen = options.find(([option]) => option === value)?.[1] ?? value;
  const wanted = search?.text.trim() ?? '';
  const found = useFound(wanted, options, find);
  const matches = search && found.reply ? matchesOf(found.reply.options, wanted) : [];
  const listed = matches.slice(0, MOST_LISTED);
  const note = noteOn(found, matches, wanted);

  useLayoutEffect(
    () => list.current?.children[search!.index]?.scrollIntoView({ block: 'nearest' }),
    [search],
  );

  // What is typed next begins a new search, and does not lengthen the chosen name.
  useLayoutEffect(() => {
    if (!search && box.current === document.activeElement) box.current!.select();
  }, [search, chosen]);

  // Enter may be pressed before the service has answered.
  const entered = search?.isEntered ? listed[search.index]?.[0] : undefined;
  useLayoutEffect(() => {
    if (entered !== undefined) choose(entered);
  }, [entered]);

  function choose(option: string): void {
    setSearch(undefined);
    onChange(option);
  }

  function press(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const index = search && step ? Math.max(0, Math.min(listed.length - 1, search.index + step)) : 0;
    if (step) setSearch({ text: search?.text ?? '', index });
    else if (event.key === 'Escape') setSearch(undefined);
    else if (event.key === 'Enter' && search) setSearch({ ...search, isEntered: true });
    else return;
    event.preventDefault();
  }

  return (
    <span class={prompt ? 'picker adder' : 'picker'}>
      <input
        ref={box}
        size={prompt?.length}
        role="combobox"
        aria-label={label}
        aria-invalid={objection?.field === label}
        aria-expanded={search !== undefined}
        aria-controls={id}
        aria-activedescendant={search && `${id}-${search.index}`}
        autocomplete="off"
        placeholder={prompt ?? chosen}
        value={search?.text ?? chosen}
        onFocus={({ currentTarget }) => currentTarget.select()}
        onClick={() => setSearch(search ?? { text: '', index: 0 })}
        onInput={({ currentTarget }) => setSearch({ text: currentTarget.value, index: 0 })}
        onKeyDown={press}
        onBlur={() => setSearch(undefined)}
      />
      {search && (
        // The focus stays in the box, whose blur would close the list before the click ends.
        <div class="options" style={placeBelow(box.current!)} onMouseDown={(event) => event.preventDefault()}>
          <ul ref={list} id={id} role="listbox" tabIndex={-1}>
            {listed.map(([option, text], index) => (
              <li
                id={`${id}-${index}`}
                role="option"
                aria-selected={index === search.index}
                onClick={() => choose(option)}
              >
                {text}
              </li>
            ))}
          </ul>
          {note && <p class="note">{note}</p>}
        </div>
      )}
    </span>
  );
}

function placeBelow(box: HTMLElement): { left: string; minWidth: string } {
  const room = document.documentElement.clientWidth - box.getBoundingClientRect().left;
  return { left: `${Math.min(0, room - LIST_PIXELS)}px`, minWidth: `${LIST_PIXELS}px` };
}

/** The options among which to look for a text. */
function useFound(text: string, options: Found['options'], find: PickerProps['find']): Answer<Found> {
  const asked = find ? text : '';
  const { reply, failure } = useAnswer(asked, async (_, call) => {
    if (asked === '') return undefined;
    await new Promise((resolve) => setTimeout(resolve, TYPING_MS));
    return find!(asked, call);
  });
  return asked === '' ? { reply: { options, hasMore: find !== undefined } } : { reply, failure };
}

function noteOn(
  { reply, failure }: Answer<Found>,
  matches: Found['options'],
  wanted: string,
): string | undefined {
  if (!reply) return failure?.message ?? 'Searching…';
  if (reply.hasMore && matches.length === 0) return 'Type to search.';
  if (reply.hasMore) return 'These are a few of very many. Type to search them all.';
  if (matches.length === 0) return wanted === '' ? 'There are no more.' : 'No name holds that text.';
  if (matches.length <= MOST_LISTED) return undefined;
  // The empty option is no name.
  return `Type to search all ${formatCount(matches.filter(([option]) => option !== '').length)}.`;
}

/** The shortest come first, so that a name typed in full is the one that Enter takes. */
function matchesOf(options: ChoiceProps<string>['options'], search: string): ChoiceProps<string>['options'] {
  if (search === '') return options;
  return options
    .filter(([, text]) => text.toLowerCase().includes(search.toLowerCase()))
    .sort(([, a], [, b]) => a.length - b.length || Number(b === search) - Number(a === search));
}
