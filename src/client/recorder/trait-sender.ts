import { ApiError } from '../api-error';
import type { BatchClient, Reply, Schemas, UserId } from '../types';
import { droppedTraits, type RecordError } from './record-error';
import { always, type Group, type Removal, Sender, type Turn } from './sender';
import type { Changes, TraitQueue } from './trait-queue';

/** Some 1,500 users with UUIDs and two traits. No such batch passes a limit on the request, whatever it holds. */
const BATCH_CHARACTERS = 200_000;
/** About what JSON adds to an id or a value. */
const PUNCTUATION = 16;

/** Sends the queue's traits, many users to a request. */
export class TraitSender extends Sender<Group> {
  constructor(
    private readonly client: BatchClient,
    protected override readonly queue: TraitQueue,
    report: (error: RecordError) => void,
  ) {
    super('Traits', queue, report);
  }

  protected nextGroup(): Group | undefined {
    return this.queue.due > 0 && this.turns.size === 0 ? this.queue : undefined;
  }

  protected async sendBatches(turn: Turn<Group>): Promise<void> {
    await this.pace();
    const [batch, arrival] = [this.nextBatch(), this.queue.arrivals];
    if (batch.length === 0) {
      this.queue.due = 0;
      return;
    }
    const users = batch.map(({ userId, traits }) => ({ userId, traits: Object.fromEntries(traits) }));
    // A stand-in for the client may give no receipt.
    const answer = await this.request<Reply<'identifyUsers'> | undefined>(
      turn,
      (removal) => batch.some((changes) => covers(removal, changes)),
      (options) => this.client.identifyUsers!({ users }, options),
    );
    if (this.isStopped) return;
    this.queue.due -= batch.length;
    this.queue.removeSent(batch, arrival);
    if (answer instanceof ApiError) this.refuse(batch, namesIn(batch), answer);
    else await this.refuseEach(batch, answer?.errors ?? []);
  }

  protected discard(_: Group, { userId, trait }: Removal): void {
    this.queue.remove((id, name) => trait(name, id) && userId(id));
  }

  protected abandonAll(why: string): RecordError[] {
    const left = [...this.queue.userIds.values()];
    const errors = left.length > 0 ? [droppedTraits(idsIn(left), namesIn(left), why)] : [];
    this.queue.remove(always);
    return errors;
  }

  /** A copy of the first users' traits, without the users whom a removal holds back. */
  private nextBatch(): Changes[] {
    const [count, holds] = [this.isStopped ? 0 : this.queue.due, [...this.removals]];
    const batch: Changes[] = [];
    let characters = 0;
    for (const [id, changes] of this.queue.userIds) {
      if (batch.length >= count || characters >= BATCH_CHARACTERS) break;
      if (holds.some((removal) => covers(removal, changes))) continue;
      batch.push({ userId: changes.userId, traits: new Map(changes.traits) });
      characters += id.length + PUNCTUATION;
      for (const [name, value] of changes.traits) characters += `${name}${value}`.length + PUNCTUATION;
    }
    return batch;
  }

  private async refuseEach(batch: readonly Changes[], errors: Schemas['TraitRefusal'][]): Promise<void> {
    for (const alike of byReason(errors)) {
      const { trait, status, message } = alike[0]!;
      const refused = alike.map(({ index }) => batch[index]!);
      const refusal = new ApiError({ status, statusText: '', headers: new Headers() }, { message });
      this.refuse(refused, trait === undefined ? namesIn(refused) : [trait], refusal);
      await this.pace();
    }
  }

  /** A bad value stays in the memory, so that it is not sent and reported at each request. */
  private refuse(users: readonly Changes[], names: string[], refusal: ApiError): void {
    if (refusal.status === 409) this.queue.forgetSome(idsIn(users), names);
    this.reportRefusal(droppedTraits(idsIn(users), names, refusal.message, refusal), refusal);
  }
}

const idsIn = (users: readonly Changes[]): UserId[] => users.map(({ userId }) => userId);

function namesIn(users: readonly Changes[]): string[] {
  return [...new Set(users.flatMap(({ traits }) => [...traits.keys()]))];
}

function covers(removal: Removal, { userId, traits }: Changes): boolean {
  return removal.userId(userId) && [...traits.keys()].some((name) => removal.trait(name, userId));
}

function byReason(errors: Schemas['TraitRefusal'][]): Iterable<Schemas['TraitRefusal'][]> {
  const groups = new Map<string, Schemas['TraitRefusal'][]>();
  for (const error of errors) {
    const reason = JSON.stringify([error.trait, error.message]);
    if (!groups.has(reason)) groups.set(reason, []);
    groups.get(reason)!.push(error);
  }
  return groups.values();
}
