import type { WeekStart } from '../../config/settings';
import type { UserSet } from '../../sets/user-set';
import type { Defaults } from '../segments/selection';
import type { Subject } from '../warnings';

export interface ReportDefaults extends Defaults {
  weekStart: WeekStart;
}

export type CountOf = (set: UserSet) => number;

/** What a report counts, and where the counts go. `ReportRunner` adds filters, groups, CSV and warnings. */
export interface Report<Head, Lists> {
  name: string;
  /** The fields of the reply that no group repeats, such as its range. */
  head: Head;
  subjects: Subject[];
  /** The users who did the event in the range, by whom groups are ranked. */
  audience: UserSet;
  sets: UserSet[];
  listsOf: (countOf: CountOf) => Lists;
  /** The lists as a table, for CSV. */
  columns: string[];
  rowsOf: (lists: Lists) => object[];
}
