import { Injectable } from '@nestjs/common';
import { finished, Readable } from 'node:stream';
import { LIMITS } from '../config/limits';
import { Settings } from '../config/settings';
import { UnavailableError } from '../errors';
import { Metrics } from '../metrics/metrics';
import { Queue } from '../queue';
import { clearTimeout, nextTurn, setTimeout } from '../timers';
import { Download } from './download';

type Kind = 'import' | 'export';
type Bytes = AsyncIterable<Uint8Array>;

/** Admits imports and exports a few at a time, and ends those whose client has stalled. */
@Injectable()
export class Transfers {
  /** One for each kind, so that a read key cannot keep imports waiting. */
  private readonly queues: Record<Kind, Queue>;

  constructor(
    private readonly settings: Settings,
    metrics: Metrics,
  ) {
    const queueOf = (kind: Kind): Queue =>
      new Queue(`${kind}s`, { ...LIMITS.transfers, kind }, metrics.transfers);
    this.queues = { import: queueOf('import'), export: queueOf('export') };
  }

  /** Runs an import in its turn. It must read the file that it is given. */
  async upload<Result>(
    file: Bytes,
    signal: AbortSignal | undefined,
    read: (file: Bytes) => Promise<Result>,
  ): Promise<Result> {
    await this.enter('import', signal);
    try {
      return await read(this.untilStalled(file));
    } finally {
      this.queues.import.leave();
    }
  }

  /** Begins an export in its turn, which lasts until the file is read, dropped or left unread. */
  async download(signal: AbortSignal | undefined, begin: () => Promise<Download>): Promise<Download> {
    await this.enter('export', signal);
    try {
      const { mediaType, pieces, fileName } = await begin();
      const stream = this.paced(pieces);
      finished(stream, () => this.queues.export.leave());
      return new Download(mediaType, stream, fileName);
    } catch (error) {
      this.queues.export.leave();
      throw error;
    }
  }

  private async enter(kind: Kind, caller: AbortSignal | undefined): Promise<void> {
    const { running, waitMs } = LIMITS.transfers;
    const patience = new AbortController();
    const message = `The limit of ${running} ${kind}s at a time was reached for ${waitMs / 1000} seconds; try again later`;
    const timer = setTimeout(() => patience.abort(new UnavailableError(message)), waitMs);
    const signal = caller ? AbortSignal.any([caller, patience.signal]) : patience.signal;
    await this.queues[kind].enter(signal).finally(() => clearTimeout(timer));
  }

  private async *untilStalled(file: Bytes): AsyncGenerator<Uint8Array> {
    const chunks = file[Symbol.asyncIterator]();
    try {
      for (;;) {
        const chunk = await new Promise<IteratorResult<Uint8Array>>((resolve, reject) => {
          const timer = this.whenIdle('The upload sent nothing', reject);
          void chunks
            .next()
            .then(resolve, reject)
            .finally(() => clearTimeout(timer));
        });
        if (chunk.done) return;
        yield chunk.value;
      }
    } finally {
      // Not awaited: a stalled file ends only after its next chunk.
      chunks.return?.().catch(() => undefined);
    }
  }

  private paced(pieces: Download['pieces']): Readable {
    const watch = (): NodeJS.Timeout | undefined =>
      this.whenIdle('The export was not read', (error) => stream.destroy(error))?.unref();
    let timer = watch();
    async function* read(): AsyncGenerator<string> {
      clearTimeout(timer);
      for await (const piece of pieces) {
        timer = watch();
        yield piece;
        clearTimeout(timer);
        // A fast reader never makes the export wait, so visits would otherwise get no turn.
        await nextTurn();
      }
    }
    const stream = Readable.from(read()).once('close', () => clearTimeout(timer));
    return stream;
  }

  private whenIdle(what: string, fail: (error: Error) => void): NodeJS.Timeout | undefined {
    const seconds = this.settings.transferIdleSeconds;
    const message = `${what} for ${seconds} seconds, the limit of TRANSFER_IDLE_SECONDS`;
    return seconds > 0 ? setTimeout(() => fail(new UnavailableError(message)), seconds * 1000) : undefined;
  }
}
