import { Injectable } from '@nestjs/common';
import { stringify } from 'csv-stringify/sync';
import { DEFAULT_PAGE_IDS } from '../../config/limits';
import { InputError } from '../../errors';
import { bitAt } from '../../evaluator/bits';
import { chunksOf } from '../../lists';
import { Download } from '../../operations/download';
import { Operation } from '../../operations/operation.decorator';
import { Transfers } from '../../operations/transfers';
import type { Trait } from '../../sets/stored-set';
import type { UserSet } from '../../sets/user-set';
import { Reader, TraitCatalog, ValueReader } from '../../store';
import { startOf } from '../cursor';
import { Pager } from '../paging';
import { EXPORT_FORMATS, ROWS_PER_PIECE, TEXT_CELLS } from '../segments/export.service';
import { type ResolvedSegment, SegmentResolver } from '../segments/segment-resolver';
import { Warnings } from '../warnings';
import type { Warned } from '../question.dto';
import {
  type Groups,
  GroupsRequest,
  type Units,
  UnitsRequest,
  type ValuePage,
  type ValuesRequest,
} from './account.dto';
import { type CountedValue, type ValueCounts, ValuePager } from './value-pager';

/** A list of the values that a segment has of one trait. */
interface ValueList<Reply> {
  name: string;
  traitName: string;
  /** A count for each number. The trait is undefined if there is none of that name. */
  countsOf: (users: UserSet, trait: Trait | undefined) => Promise<Uint32Array>;
  replyOf: (page: CountedValue[], counts: Uint32Array) => Reply;
  /** For CSV. */
  columns: (keyof CountedValue)[];
}

/** Lists a segment's accounts, which are the values of a trait: a page at a time, or whole as a file. */
@Injectable()
export class AccountService {
  constructor(
    private readonly resolver: SegmentResolver,
    private readonly reader: Reader,
    private readonly values: ValueReader,
    private readonly catalog: TraitCatalog,
    private readonly pager: Pager,
    private readonly valuePager: ValuePager,
    private readonly warnings: Warnings,
    private readonly transfers: Transfers,
  ) {}

  @Operation(GroupsRequest)
  groupSegment(input: GroupsRequest, signal?: AbortSignal): Promise<Groups | Download> {
    return this.list(input, signal, {
      name: 'groups',
      traitName: input.by,
      countsOf: async (users, trait) =>
        trait
          ? this.values.usersByValue(users, trait, signal)
          : Uint32Array.from(await this.reader.count([users], signal)),
      replyOf: (groups, counts) => ({ groups, total: countUsed(counts), none: counts[0]! }),
      columns: ['value', 'count'],
    });
  }

  @Operation(UnitsRequest)
  listUnits(input: UnitsRequest, signal?: AbortSignal): Promise<Units | Download> {
    return this.list(input, signal, {
      name: 'units',
      traitName: input.unit,
      countsOf: async (users, unit) =>
        unit ? onesOf(await this.values.unitsOf(users, unit, signal)) : new Uint32Array(),
      replyOf: (page) => ({ values: page.map(({ value }) => value) }),
      columns: ['value'],
    });
  }

  private async list<Reply>(
    input: ValuesRequest,
    signal: AbortSignal | undefined,
    list: ValueList<Reply>,
  ): Promise<(Reply & ValuePage) | Download> {
    const today = this.pager.dayOf(input);
    const resolved = await this.resolver.resolve(input.segment, { today });
    if (input.format === 'csv') {
      return this.transfers.download(signal, () =>
        Download.begin(EXPORT_FORMATS.csv.mediaType, this.csvOf(resolved, list, signal), `${list.name}.csv`),
      );
    }
    const start = startOf(input.cursor, { today, question: [list.name, list.traitName, resolved.segment] });
    const { warnings, ...counted } = await this.count(resolved, list);
    const { values, nextCursor } = await this.valuePager.page(counted, start, {
      limit: input.limit ?? DEFAULT_PAGE_IDS,
      signal,
    });
    return { ...list.replyOf(values, counted.counts), nextCursor, ...(warnings && { warnings }) };
  }

  private count(
    resolved: ResolvedSegment,
    { traitName, countsOf }: ValueList<unknown>,
  ): Promise<ValueCounts & Warned> {
    return resolved.ask(async ({ users, subjects }) => {
      const trait = await this.catalog.find(traitName);
      const counted = countsOf(users, trait).then((counts) => ({ trait, counts }));
      return this.warnings.attach([{ trait: traitName, stored: trait }, ...subjects], counted);
    });
  }

  /** The text of the whole list, in pieces. It is counted once, so no value is missed or comes twice. */
  private async *csvOf(
    resolved: ResolvedSegment,
    list: ValueList<unknown>,
    signal?: AbortSignal,
  ): AsyncGenerator<string, void> {
    const { warnings, ...counted } = await this.count(resolved, list);
    // A file has no place for a warning, and a misspelt trait would give an empty bill.
    if (!counted.trait) throw new InputError(warnings!.join('. '));
    const values = await this.valuePager.first(counted, { limit: Infinity, signal });
    yield `${list.columns.join()}\n`;
    for (const rows of chunksOf(values, ROWS_PER_PIECE))
      yield stringify(rows, { ...TEXT_CELLS, columns: list.columns });
  }
}

/** How many values have any user. */
function countUsed(counts: Uint32Array): number {
  let used = 0;
  for (let number = 1; number < counts.length; number++) used += Number(counts[number]! > 0);
  return used;
}

/** Units all count as 1, and so are listed by value. */
function onesOf(bitmap: Uint8Array): Uint32Array {
  const counts = new Uint32Array(bitmap.length * 8);
  for (let number = 0; number < counts.length; number++) counts[number] = bitAt(bitmap, number);
  return counts;
}
