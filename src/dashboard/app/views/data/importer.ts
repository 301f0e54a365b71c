import { lock, refresh } from '../../service/api';
import { explain, type Failure } from '../../service/failure';
import { Store } from '../../store';
import { isComplete, LABELS, type Options, type Receipt, send, type Upload } from './upload';

/** Holds the name of a file until its import succeeds, so that the page can tell of it after a reload. */
const UNFINISHED_ITEM = 'rollcall.importing';

const CHANGED: Failure = {
  kind: 'refused',
  message: 'The file has changed or moved since it was chosen. Choose it again.',
};

export type Stage =
  | { is: 'waiting' }
  /** The report is that of earlier options, if there were any. */
  | { is: 'checking'; report?: Receipt }
  /** It is held if Import was pressed for options that turned out worse than those of the report before. */
  | { is: 'checked'; report: Receipt; isHeld?: boolean }
  /** The dry run failed, or the import could not begin. */
  | { is: 'refused'; failure: Failure }
  | { is: 'importing' }
  | { is: 'imported'; receipt: Receipt }
  /** Some of the file may be stored. */
  | { is: 'stopped'; failure: Failure };

export interface ImportState extends Options {
  file?: File;
  /** It outlasts a reload, which the file does not. */
  name?: string;
  stage: Stage;
  /** Whether an import has begun, and the reader has not yet seen its end. */
  isNews?: boolean;
}

/** Chromium refuses to read a file that has changed on disk. Firefox reads the new bytes, but keeps the old size. */
async function isUnchanged(file: File): Promise<boolean> {
  let size = 0;
  const counter = new WritableStream<Uint8Array>({ write: ({ length }) => void (size += length) });
  return file
    .stream()
    .pipeTo(counter)
    .then(
      () => size === file.size,
      () => false,
    );
}

/** The browser reports a file that it cannot read as a failure of the network. */
const failureOf = async (error: unknown, file: File): Promise<Failure> =>
  (await isUnchanged(file)) ? explain(error, LABELS) : CHANGED;

const faultsOf = (report: Receipt): number[] => [
  report.rejected,
  report.warnings?.length ?? 0,
  'shortfalls' in report ? report.shortfalls.length : 0,
];

const isWorse = (report: Receipt, than: Receipt): boolean =>
  report.recorded === 0 || faultsOf(report).some((count, index) => count > faultsOf(than)[index]!);

const textOf = ({ holds, format, fields }: Options): string => JSON.stringify([holds, format, fields]);

/**
 * Takes one file through its dry run and its import. It lives outside the views, so that leaving one neither stops
 * an import nor loses its receipt. Only what was checked is imported.
 */
class Importer extends Store<ImportState> {
  private dryRun?: { options: string; stopper: AbortController; done: Promise<void> };

  constructor() {
    super({ holds: 'events', format: '', fields: {}, stage: { is: 'waiting' } });
    const name = sessionStorage.getItem(UNFINISHED_ITEM);
    sessionStorage.removeItem(UNFINISHED_ITEM);
    if (name !== null) {
      const failure: Failure = { kind: 'refused', message: `Choose ${name} to do so.` };
      this.change({ name, stage: { is: 'stopped', failure }, isNews: true });
    }
    addEventListener('beforeunload', (event) => {
      if (this.value.stage.is === 'importing') event.preventDefault();
    });
    lock.subscribe((reason) => {
      const { stage } = this.value;
      if (!reason && stage.is === 'refused') this.checkAgain();
    });
  }

  change(changes: Partial<ImportState>): void {
    this.set({ ...this.value, ...changes });
  }

  /** Another file starts with fresh options. One that was mended and is chosen again keeps its own. */
  choose(file: File): void {
    const { file: earlier, stage } = this.value;
    const wasDone = stage.is === 'imported' && faultsOf(stage.receipt).every((count) => count === 0);
    if (earlier && (earlier.name !== file.name || wasDone)) this.change({ format: '', fields: {} });
    this.change({ file, name: file.name, stage: { is: 'waiting' } });
    this.checkAgain();
  }

  /** Makes a dry run, unless these options have had one. */
  check(): Promise<void> {
    const { file, holds, format, fields, stage } = this.value;
    const options = textOf(this.value);
    if (!file || this.dryRun?.options === options) return this.dryRun?.done ?? Promise.resolve();
    this.dryRun?.stopper.abort();
    const [stopper, upload] = [new AbortController(), { file, holds, format, fields }];
    const report = 'report' in stage ? stage.report : undefined;
    this.change({ stage: isComplete(upload) ? { is: 'checking', report } : { is: 'waiting' } });
    const done = isComplete(upload) ? this.rehearse(upload, stopper.signal) : Promise.resolve();
    this.dryRun = { options, stopper, done };
    return done;
  }

  checkAgain(): void {
    this.dryRun?.stopper.abort();
    this.dryRun = undefined;
    void this.check();
  }

  /** Imports with the options as they stand, which are checked first if they are newer than the report `seen`. */
  async confirm(seen: Receipt): Promise<void> {
    await this.check();
    const { file, holds, format, fields, stage } = this.value;
    if (stage.is !== 'checked' || this.dryRun?.options !== textOf(this.value)) return;
    if (isWorse(stage.report, seen)) {
      this.change({ stage: { ...stage, isHeld: true } });
      return;
    }
    this.change({ stage: { is: 'importing' }, isNews: true });
    this.change({ stage: await this.store({ file: file!, holds, format, fields }) });
  }

  private async rehearse(upload: Upload, signal: AbortSignal): Promise<void> {
    let stage: Stage = { is: 'refused', failure: CHANGED };
    try {
      if (await isUnchanged(upload.file))
        stage = { is: 'checked', report: await send(upload, true, { signal }) };
    } catch (error) {
      stage = { is: 'refused', failure: await failureOf(error, upload.file) };
    }
    if (!signal.aborted) this.change({ stage });
  }

  private async store(upload: Upload): Promise<Stage> {
    if (!(await isUnchanged(upload.file))) return { is: 'refused', failure: CHANGED };
    sessionStorage.setItem(UNFINISHED_ITEM, upload.file.name);
    try {
      const receipt = await send(upload, false);
      sessionStorage.removeItem(UNFINISHED_ITEM);
      return { is: 'imported', receipt };
    } catch (error) {
      return { is: 'stopped', failure: await failureOf(error, upload.file) };
    } finally {
      // Even a failure may have stored rows.
      refresh();
    }
  }
}

export const importer = new Importer();
