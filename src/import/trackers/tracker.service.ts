import { Injectable, Logger } from '@nestjs/common';
import { Clock } from '../../calendar/clock';
import { LIMITS } from '../../config/limits';
import { ConflictError, grouped, InputError, TooLargeError } from '../../errors';
import { groupBy } from '../../lists';
import { Metrics } from '../../metrics/metrics';
import { Operation } from '../../operations/operation.decorator';
import { Recorder, TraitCatalog, type Visit } from '../../store';
import { nextTurn } from '../../timers';
import { RowRulesReader } from '../rows/row-reader';
import { MAX_LISTED_ERRORS } from '../table.dto';
import { TraitQuota } from '../writing/trait-quota';
import { type Identity, MessageReader } from './message-reader';
import { type MessageError, TrackerBatch, type TrackerReceipt } from './tracker.dto';

const MESSAGES_PER_TURN = 1_000;
const LOG_PAUSE_MS = 60_000;

interface Sorted {
  visits: (Visit & { index: number })[];
  identities: (Identity & { index: number })[];
  errors: MessageError[];
}

/** Records the batches of Segment's and RudderStack's libraries. Sending one again is safe. */
@Injectable()
export class TrackerService {
  private readonly logger = new Logger('Trackers');
  private loggedAt = -Infinity;

  constructor(
    private readonly recorder: Recorder,
    private readonly traitCatalog: TraitCatalog,
    private readonly rules: RowRulesReader,
    private readonly clock: Clock,
    private readonly metrics: Metrics,
  ) {}

  @Operation(TrackerBatch)
  async recordMessages({ batch }: TrackerBatch): Promise<TrackerReceipt> {
    if (batch.length > LIMITS.trackerMessages) {
      throw new TooLargeError(
        `batch holds ${grouped(batch.length)} messages; the limit is ${grouped(LIMITS.trackerMessages)} a request`,
      );
    }
    const rules = await this.rules.read({});
    const sorted = await sortMessages(batch, new MessageReader(rules));
    const { visits, identities, errors } = await this.withoutRefusedEvents(sorted, rules.registered);

    await this.recorder.recordEach(visits);
    this.metrics.visits.inc(visits.length);
    const incomplete = await this.recordIdentities(identities);
    errors.push(...incomplete);
    errors.sort((a, b) => a.index - b.index);
    this.logRejections(errors);
    const [recorded, rejected] = [visits.length + identities.length - incomplete.length, errors.length];
    const skipped = batch.length - recorded - rejected;
    return { recorded, skipped, rejected, errors: errors.slice(0, MAX_LISTED_ERRORS) };
  }

  /** Rejects the messages of a new event that finds no room, or whose day keys are another program's. */
  private async withoutRefusedEvents(sorted: Sorted, registered: readonly string[]): Promise<Sorted> {
    let { visits, errors } = sorted;
    for (const [event, own] of groupBy(visits, (visit) => visit.event)) {
      try {
        if (!registered.includes(event)) await this.recorder.register(own[0]!);
      } catch (error) {
        if (!(error instanceof ConflictError || error instanceof InputError)) throw error;
        visits = visits.filter((visit) => visit.event !== event);
        errors = errors.concat(own.map(({ index }) => ({ index, message: error.message })));
      }
    }
    return { ...sorted, visits, errors };
  }

  /** Stores all the traits that it can, and gives the messages that had others. The latest message wins. */
  private async recordIdentities(identities: Sorted['identities']): Promise<MessageError[]> {
    if (identities.length === 0) return [];
    const changes = identities
      .toSorted((a, b) => a.time - b.time)
      .flatMap(({ index, id, traits }) => [...traits].map(([trait, value]) => ({ index, id, trait, value })));
    const refused = await new TraitQuota(this.traitCatalog, this.recorder).recordChanges(changes);
    const byMessage = groupBy(refused, ({ index }) => index);

    return identities.flatMap(({ index, traits, refusals }) => {
      const unstored = byMessage.get(index) ?? [];
      const reasons = [...refusals, ...unstored.map(({ error }) => error.message)];
      if (reasons.length === 0) return [];
      if (traits.size > unstored.length) reasons.push('Its other traits were stored');
      return { index, message: reasons.join('. ') };
    });
  }

  /** The trackers' libraries do not read the reply, so rejected messages are logged, at most once a minute. */
  private logRejections(errors: readonly MessageError[]): void {
    if (errors.length === 0 || Math.abs(this.clock.now() - this.loggedAt) < LOG_PAUSE_MS) return;
    this.loggedAt = this.clock.now();
    // A message begins with its field. The rest may quote a user's id, which the log never holds.
    const fields = new Set(errors.map(({ message }) => message.split(' ')[0]));
    this.logger.warn(
      `POST /v1/batch rejected ${grouped(errors.length)} of a batch's messages, for their ${[...fields].join(', ')}`,
    );
  }
}

async function sortMessages(batch: readonly unknown[], reader: MessageReader): Promise<Sorted> {
  const sorted: Sorted = { visits: [], identities: [], errors: [] };
  for (const [index, message] of batch.entries()) {
    if ((index + 1) % MESSAGES_PER_TURN === 0) await nextTurn();
    try {
      const read = reader.read(message);
      if (read && 'traits' in read) sorted.identities.push({ ...read, index });
      else if (read) sorted.visits.push({ ...read, index });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      sorted.errors.push({ index, message: error.message });
    }
  }
  return sorted;
}
