import { Injectable } from '@nestjs/common';
import { stringify } from 'csv-stringify/sync';
import pMap from 'p-map';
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
import { type ResolvedSegment, SegmentResolver, type Selected } from '../segments/segment-resolver';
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
  search?: string;
  compare?: unknown[];
  /** A count for each number. The trait is undefined if there is none of that name. */
  countsOf: (users: UserSet, trait: Trait | undefined) => Promise<Uint32Array>;
  replyOf: (page: CountedValue[], counted: ValueCounts) => Reply;
  /** For CSV. */
  columns: ('value' | 'count')[];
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
      search: input.search,
      compare: input.compare,
      countsOf: async (users, trait) =>
        trait
          ? this.values.usersByValue(users, trait, signal)
          : Uint32Array.from(await this.reader.count([users], signal)),
      replyOf: (groups, { counts, compared }) => ({
        groups,
        total: countUsed(counts),
        ...(compared && { comparedTotals: compared.map(countUsed) }),
        none: counts[0]!,
      }),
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
    const resolved = [await this.resolver.resolve(input.segment, { today })];
    for (const [index, other] of (list.compare ?? []).entries()) {
      resolved.push(await this.resolver.resolve(other, { today, field: `compare[${index}]` }));
    }
    if (input.format === 'csv') {
      return this.transfers.download(signal, () =>
        Download.begin(EXPORT_FORMATS.csv.mediaType, this.csvOf(resolved, list, signal), `${list.name}.csv`),
      );
    }
    const question = [list.name, list.traitName, ...resolved.map(({ segment }) => segment)];
    const start = startOf(input.cursor, { today, question: question.concat(list.search ?? []) });
    const { warnings, ...counted } = await this.count(resolved, list);
    const { values, nextCursor } = await this.valuePager.page(counted, start, {
      limit: input.limit ?? DEFAULT_PAGE_IDS,
      signal,
    });
    return { ...list.replyOf(values, counted), nextCursor, ...(warnings && { warnings }) };
  }

  private count(
    resolved: ResolvedSegment[],
    { traitName, countsOf, search, compare }: ValueList<unknown>,
  ): Promise<ValueCounts & Warned> {
    return askAll(resolved, async (selected) => {
      const trait = await this.catalog.find(traitName);
      // One at a time, so that a request takes one turn among the heavy queries.
      const counted = pMap(selected, ({ users }) => countsOf(users, trait), { concurrency: 1 }).then(
        ([counts, ...compared]) => ({ trait, counts: counts!, compared: compare && compared, search }),
      );
      const subjects = selected.flatMap((one) => one.subjects);
      return this.warnings.attach([{ trait: traitName, stored: trait }, ...subjects], counted);
    });
  }

  /** The text of the whole list, in pieces. It is counted once, so no value is missed or comes twice. */
  private async *csvOf(
    resolved: ResolvedSegment[],
    list: ValueList<unknown>,
    signal?: AbortSignal,
  ): AsyncGenerator<string, void> {
    const { warnings, ...counted } = await this.count(resolved, list);
    // A file has no place for a warning, and a misspelt trait would give an empty bill.
    if (!counted.trait) throw new InputError(warnings!.join('. '));
    const values = await this.valuePager.first(counted, { limit: Infinity, signal });
    const { columns, compare = [] } = list;
    const cellsOf = (one: CountedValue): unknown[] => [
      ...columns.map((name) => one[name]),
      ...(one.compared ?? []),
    ];
    yield `${[...columns, ...compare.map((_, index) => `compared${index + 1}`)].join()}\n`;
    for (const rows of chunksOf(values, ROWS_PER_PIECE)) yield stringify(rows.map(cellsOf), TEXT_CELLS);
  }
}

/** Asks one question of several segments, and again if any of them needs that. */
function askAll<Answer>(
  [first, ...others]: ResolvedSegment[],
  question: (selected: Selected[]) => Promise<Answer>,
): Promise<Answer> {
  if (!first) return question([]);
  return first.ask((one) => askAll(others, (rest) => question([one, ...rest])));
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
