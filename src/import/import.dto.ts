import { ApiProperty, IntersectionType } from '@nestjs/swagger';
import { ChoiceInput, EventInput, FlagInput, TextInput } from '../operations/input.decorators';
import { CountOutput, DayOutput, ErrorReply, ListOutput, TextOutput } from '../operations/output.decorators';
import { DATE_ORDERS, type DateOrder } from './import.options';
import { MAX_LISTED_ERRORS } from './import.tally';

export class ImportQuery {
  @EventInput({ description: 'The event of rows that name none. Default: `DEFAULT_EVENT`.' })
  event?: string;

  @TextInput({ description: 'The column of the ids, unless it has a usual name such as `user_id`.' })
  userColumn?: string;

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

  @TextInput({
    description: "Such as `utf-16le` or `windows-1252`. Default: Content-Type's charset, or UTF-8.",
  })
  encoding?: string;

  @FlagInput({ description: 'Gives the same reply, and writes nothing.' })
  dryRun?: boolean;
}

class ImportColumns {
  @TextOutput('The column of the ids.')
  user!: string;

  @TextOutput('The column of the days or times.')
  time!: string;

  @TextOutput('The column of the events, if there is one.', { nullable: true })
  event!: string | null;
}

class RowError {
  @CountOutput('The line of the file on which the row begins, from 1.')
  line!: number;

  @TextOutput('What is wrong, and the fix.')
  message!: string;
}

export class ImportReceipt {
  @CountOutput('The rows of data: neither titles, the header nor empty rows.')
  rows!: number;

  @CountOutput('The good rows, repeats included.')
  recorded!: number;

  @CountOutput('The bad rows.')
  rejected!: number;

  @ApiProperty({ description: 'The columns that were read, as the file names them.' })
  columns!: ImportColumns;

  @TextOutput('The zone in which times without an offset were read.')
  timeZone!: string;

  @ApiProperty({ type: [String], description: 'The events of the good rows.' })
  events!: string[];

  @DayOutput('The earliest day of a good row.', { nullable: true })
  firstDay!: string | null;

  @DayOutput('The latest day of a good row.', { nullable: true })
  lastDay!: string | null;

  @ListOutput(RowError, `The first ${MAX_LISTED_ERRORS} bad rows.`)
  errors!: RowError[];
}

export class ImportRejections extends IntersectionType(ErrorReply, ImportReceipt) {}
