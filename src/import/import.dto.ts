import { ApiProperty, IntersectionType } from '../operations/api-property';
import { ChoiceInput, EventInput, TextInput } from '../operations/input.decorators';
import { CountOutput, DayOutput, ErrorReply, ListOutput, TextOutput } from '../operations/output.decorators';
import { DATE_ORDERS, type DateOrder } from './rows/times';
import { ImportWarnings, MAX_LISTED_ERRORS, RowError, TableQuery } from './table.dto';

export class ImportQuery extends TableQuery {
  @EventInput({ description: 'The event of rows that name none. Default: `DEFAULT_EVENT`.' })
  event?: string;

  @TextInput({ description: 'The column of the days or times, unless it has a usual name such as `date`.' })
  timeColumn?: string;

  @TextInput({ description: 'The column of the events, unless it is `event`. Empty, to use none.' })
  eventColumn?: string;

  @ChoiceInput(DATE_ORDERS, {
    description: 'How to read dates such as `05/06/2020`, which are never guessed.',
  })
  dateOrder?: DateOrder;

  @TextInput({ description: 'The IANA zone of times that have no offset. Default: `TIME_ZONE`.' })
  timeZone?: string;
}

class ImportColumns {
  @TextOutput('The column of the ids.')
  user!: string;

  @TextOutput('The column of the days or times.')
  time!: string;

  @TextOutput('The column of the events, if there is one.', { nullable: true })
  event!: string | null;
}

export class ImportReceipt {
  @CountOutput('The rows of data: neither titles, the header nor empty rows.')
  rows!: number;

  @CountOutput('The rows that were recorded, repeats included.')
  recorded!: number;

  @CountOutput("The rows of a known export that are no visit, such as Segment's `identify`, or have no user.")
  skipped!: number;

  @CountOutput('The bad rows.')
  rejected!: number;

  @TextOutput('The product whose export this is, such as `Mixpanel`, if it was recognised.', {
    nullable: true,
  })
  source!: string | null;

  @ApiProperty({ description: 'The columns that were read, as the file names them.' })
  columns!: ImportColumns;

  @TextOutput('The zone in which times without an offset were read.')
  timeZone!: string;

  @ApiProperty({ type: [String], description: 'The events of the recorded rows.' })
  events!: string[];

  @DayOutput('The earliest day of a recorded row.', { nullable: true })
  firstDay!: string | null;

  @DayOutput('The latest day of a recorded row.', { nullable: true })
  lastDay!: string | null;

  @ListOutput(RowError, `The first ${MAX_LISTED_ERRORS} bad rows.`)
  errors!: RowError[];

  @CountOutput('About how much memory the recorded rows take in an empty Redis.')
  estimatedBytes!: number;

  @ImportWarnings()
  warnings?: string[];
}

export class ImportRejections extends IntersectionType(ErrorReply, ImportReceipt) {}
