import { type Command, Option } from 'commander';
import { EXPORT_FORMATS } from '../analytics/segments/export.service';
import { MATCHES } from '../analytics/segments/selection';
import { PERIODS } from '../calendar/period';
import { LIMITS } from '../config/limits';
import { WEEK_STARTS } from '../config/settings';
import { DATE_ORDERS } from '../import/rows/times';
import { IMPORT_FORMATS } from '../import/tables/formats';
import { type ExportFlags, runExport } from './export.command';
import { type ImportFlags, runImport } from './import.command';
import { interruption } from './lifetime';
import { json, names, wholeNumber } from './options';
import { runReshard } from './reshard.command';
import type { ReshardFlags } from './reshard-destination';
import { loadSettings, loadVariables } from './variables';

export function addImport(program: Command): void {
  program
    .command('import')
    .description('record the rows of a CSV, NDJSON or JSON file; exits with 2 if any is rejected')
    .argument('<file>', 'a path, which may end in .gz; or - for standard input')
    .addOption(
      new Option('--format <format>', "default: by the file's name, else csv").choices(IMPORT_FORMATS),
    )
    .option('--header <names>', 'the columns of CSV that has no header, such as user_id,,,time')
    .option('--event <name>', 'the event of rows that name none (default: DEFAULT_EVENT)')
    .option('--user-column <name>', 'the column of the ids, unless it has a usual name')
    .option('--time-column <name>', 'the column of the days or times, unless it has a usual name')
    .option('--event-column <name>', 'the column of the events; "" to use none')
    .option('--property-columns <names>', 'the columns to store as properties, such as platform,plan', names)
    .addOption(new Option('--date-order <order>', 'how to read 05/06/2020').choices(DATE_ORDERS))
    .option('--time-zone <zone>', 'the zone of times that have no offset (default: TIME_ZONE)')
    .option('--encoding <name>', 'such as utf-16le or windows-1252 (default: utf-8)')
    .option('--dry-run', 'report, and record nothing')
    .option('--json', 'print the report as JSON')
    .action((file: string, flags: ImportFlags) => runImport(loadSettings(), file, flags, interruption()));
}

const SELECTION_FLAGS = [
  'event',
  'from',
  'to',
  'match',
  'minDays',
  'within',
  'minStreak',
  'minPeriods',
  'period',
  'weekStart',
  'where',
];
const CHOOSING_FLAGS = [...SELECTION_FLAGS, 'segment', 'segmentFile'];

export function addExport(program: Command): void {
  program
    .command('export')
    .description('write every id of a selection or a segment, or all visits, or all traits')
    .option('--event <name>', 'what the users did; * for anything (default: DEFAULT_EVENT)')
    .option('--from <day>', 'the first day or month, such as 2020-05-17, 2020-05 or -7d (default: --to)')
    .option('--to <day>', 'the last day or month (default: today)')
    .addOption(
      new Option('--match <match>', 'on which days they were active (default: any)').choices(MATCHES),
    )
    .addOption(
      new Option('--min-days <count>', 'active on at least this many days')
        .argParser(wholeNumber(1, LIMITS.countedDays))
        .conflicts('match'),
    )
    .addOption(
      new Option('--within <days>', 'with --min-days: they must lie within this many consecutive days')
        .argParser(wholeNumber(1, LIMITS.countedDays))
        .conflicts('match'),
    )
    .addOption(
      new Option('--min-streak <days>', 'active on at least this many days in a row')
        .argParser(wholeNumber(1, LIMITS.countedDays))
        .conflicts(['match', 'minDays', 'within']),
    )
    .addOption(
      new Option('--min-periods <count>', 'active in at least this many periods').argParser(
        wholeNumber(1, LIMITS.countedDays),
      ),
    )
    .addOption(new Option('--period <period>', 'with --min-periods: which they are').choices(PERIODS))
    .addOption(
      new Option('--week-start <day>', 'the first day of a week (default: WEEK_START)').choices(WEEK_STARTS),
    )
    .option('--where <json>', 'only the visits with a property, such as {"platform":["ios"]}')
    .addOption(
      new Option('--segment <json>', 'a segment, in place of the flags above')
        .argParser(json)
        .conflicts(SELECTION_FLAGS),
    )
    .addOption(
      new Option('--segment-file <file>', 'the same from a file; - for standard input').conflicts([
        ...SELECTION_FLAGS,
        'segment',
      ]),
    )
    .addOption(
      new Option('--history', 'every visit with its properties, for `rollcall import`').conflicts(
        CHOOSING_FLAGS,
      ),
    )
    .addOption(
      new Option('--traits', "every user's traits, for `rollcall import-traits`").conflicts([
        ...CHOOSING_FLAGS,
        'history',
      ]),
    )
    .addOption(
      new Option('--format <format>', "default: by the file's name, else csv").choices(
        Object.keys(EXPORT_FORMATS),
      ),
    )
    .option('-o, --output <file>', 'a path, which may end in .gz; or - for standard output', '-')
    .action((flags: ExportFlags) => runExport(loadSettings(), flags, interruption()));
}

export function addReshard(program: Command): void {
  program
    .command('reshard')
    .description('copy flat data into the sharded layout, and verify the copy')
    .option('--to-url <url>', "the destination's REDIS_URL (default: the source's Redis)")
    .option('--to-cluster <nodes>', 'or its REDIS_CLUSTER')
    .option('--to-sentinels <nodes>', 'or its REDIS_SENTINELS')
    .option('--to-master <name>', 'with its REDIS_MASTER')
    .option('--to-prefix <prefix>', "the destination's KEY_PREFIX (default: the source's)")
    .addHelpText('after', '\nTO_REDIS_USERNAME and TO_REDIS_PASSWORD keep credentials off the command line.')
    .action((flags: ReshardFlags) => runReshard(loadVariables(), flags, interruption()));
}
