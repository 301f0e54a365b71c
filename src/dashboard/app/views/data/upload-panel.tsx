import type { JSX, TargetedEvent } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { Link } from '../../address/link';
import { Select } from '../../controls/choices';
import { Empty, Loading, NotDone } from '../../parts/notices';
import { Panel } from '../../parts/panel';
import { FirstChoices } from '../../shell/welcome';
import { useStore } from '../../store';
import { counted } from '../../text/format';
import { ImportedDays, ImportReport } from './import-report';
import { importer, type ImportState, type Stage } from './importer';
import { DATE_ORDER, type Fields, isComplete, type Options, type Receipt, TEXT_FIELDS } from './upload';

function setAndCheck(changes: Partial<Options>): void {
  importer.change(changes);
  void importer.check();
}

function choose({ currentTarget: input }: TargetedEvent<HTMLInputElement>): void {
  const [file] = input.files!;
  if (file) importer.choose(file);
  // Otherwise the same file, once mended, could not be chosen again.
  input.value = '';
}

const verdictOf = ({ recorded }: Receipt): string => `Imported ${counted(recorded, 'row')}.`;

/** Tells the other views of an import that is running, or that ended while the reader was away. */
export function ImportNotice(): JSX.Element | null {
  const { name, stage, isNews } = useStore(importer);
  if (!isNews) return null;
  const end = stage.is === 'imported' ? 'has finished' : 'did not finish';
  return (
    <p class="note import-notice" role="status">
      The import of {name} {stage.is === 'importing' ? 'is running' : end}.{' '}
      <Link to={{ view: 'data' }}>{stage.is === 'imported' ? 'See its receipt' : 'Show it'}</Link>
    </p>
  );
}

export function UploadPanel(): JSX.Element {
  const state = useStore(importer);
  const { file, holds, format, stage, isNews } = state;
  useLayoutEffect(() => {
    if (isNews && stage.is !== 'importing') importer.change({ isNews: false });
  }, [stage]);

  return (
    <Panel
      title="Upload a file"
      note="CSV, NDJSON or JSON, gzipped or not. It is checked first, and nothing is stored until you confirm."
    >
      <FirstChoices />
      <fieldset class="upload" disabled={stage.is === 'importing'}>
        <div class="sentence">
          <label class="button file">
            Choose a file
            <input type="file" aria-label="File" onChange={choose} />
          </label>
          {file && <strong>{file.name}</strong>}
          that holds
          <Select
            label="Contents"
            value={holds}
            options={[
              ['events', 'events, with their times'],
              ['traits', 'traits, in columns'],
              ['members', 'ids, which all get one trait'],
            ]}
            onChange={(chosen) => setAndCheck({ holds: chosen })}
          />
          as
          <Select
            label="Format"
            value={format}
            options={[
              ['', 'its name says'],
              ['csv', 'CSV'],
              ['json', 'JSON or NDJSON'],
            ]}
            onChange={(chosen) => setAndCheck({ format: chosen })}
          />
        </div>
        {file && <OptionFields {...state} />}
      </fieldset>
      <div class="outcome" tabIndex={-1}>
        <Outcome {...state} />
      </div>
    </Panel>
  );
}

/** A dry run sends the whole file, so it waits until a field is left. */
function OptionFields({ holds, fields }: Options): JSX.Element {
  return (
    <div class="form">
      {Object.entries(TEXT_FIELDS[holds]).map(([name, label]) => (
        <label key={name}>
          {label}
          <input
            value={fields[name as keyof Fields] ?? ''}
            onInput={({ currentTarget }) =>
              importer.change({ fields: { ...fields, [name]: currentTarget.value || undefined } })
            }
            onBlur={() => void importer.check()}
            onKeyDown={({ key }) => key === 'Enter' && void importer.check()}
          />
        </label>
      ))}
      {holds === 'events' && (
        <label>
          {DATE_ORDER}
          <Select
            label={DATE_ORDER}
            value={fields.dateOrder ?? ''}
            options={[
              ['', 'Not said'],
              ['dmy', '05/06 is June 5 (dmy)'],
              ['mdy', '05/06 is May 6 (mdy)'],
            ]}
            onChange={(order) => setAndCheck({ fields: { ...fields, dateOrder: order || undefined } })}
          />
        </label>
      )}
    </div>
  );
}

function Outcome(state: ImportState): JSX.Element | null {
  const { file, holds, stage } = state;
  const again = file && <button onClick={() => importer.checkAgain()}>Check it again</button>;
  switch (stage.is) {
    case 'waiting':
      if (!file || isComplete(state)) return null;
      return <Empty>Name the {holds === 'traits' ? 'columns to store' : 'trait and its value'}.</Empty>;
    case 'checking':
    case 'checked':
      return stage.report ? <DryRun stage={stage} report={stage.report} /> : <Loading />;
    case 'refused':
      return <NotDone failure={stage.failure}>{stage.failure.kind !== 'refused' && again}</NotDone>;
    case 'importing':
      return (
        <p class="loading" role="status">
          Importing… You can look at other views meanwhile, but keep this page open.
        </p>
      );
    case 'imported':
      return (
        <div class="answer">
          <ImportReport receipt={stage.receipt} verdict={verdictOf(stage.receipt)} />
          <ImportedDays receipt={stage.receipt} />
        </div>
      );
    case 'stopped':
      return (
        <NotDone
          outcome="The import did not finish. Some of its rows may be stored, and they count in every report. It is safe to import the whole file again."
          failure={stage.failure}
        >
          {again}
        </NotDone>
      );
  }
}

function DryRun({ stage, report }: { stage: Stage; report: Receipt }): JSX.Element {
  const { recorded, rejected } = report;
  const held = stage.is === 'checked' && stage.isHeld;
  return (
    <div class="answer" aria-busy={stage.is === 'checking'}>
      <ImportReport
        receipt={report}
        verdict={
          held
            ? 'Not imported yet: with the changed option, the dry run found more to look at.'
            : 'This is a dry run, which stores nothing.'
        }
      />
      {recorded > 0 && (
        <button
          class="primary"
          // Leaving a field begins a dry run, whose report could move the button from under the pointer.
          onMouseDown={(event) => event.preventDefault()}
          onClick={({ currentTarget }) => {
            // The button is about to go, and would take the focus with it.
            currentTarget.closest<HTMLElement>('.outcome')!.focus({ preventScroll: true });
            void importer.confirm(report);
          }}
        >
          Import {counted(recorded, rejected > 0 ? 'good row' : 'row')}
        </button>
      )}
    </div>
  );
}
