import { Command } from 'commander';
import { VERSION } from '../config/version';
import { addExport, addImport, addReshard } from './data-commands';
import { type DemoOptions, runDemo } from './demo.command';
import { runInspect } from './inspect.command';
import { interruption } from './lifetime';
import { wholeNumber } from './options';
import { runRollups } from './rollup.command';
import { serve } from './serve.command';
import { addTraitImport } from './traits.command';
import { runUnpack } from './unpack.command';
import { loadSettings, loadVariables } from './variables';

export function createProgram(): Command {
  const program = new Command('rollcall')
    .description('Exact active-user analytics on Redis bitmaps. Settings come from the environment or .env.')
    .version(VERSION);

  program
    .command('serve')
    .description('serve the API, Swagger UI and the dashboard (the default)')
    .action(() => serve(loadSettings(), interruption()));

  addImport(program);
  addTraitImport(program);
  addExport(program);
  addReshard(program);

  program
    .command('inspect')
    .description('show which keys are read as days, and the DAY_KEY for others; writes nothing')
    .action(() => runInspect(loadSettings()));

  program
    .command('rollup')
    .description('recompute week_logined, month_loginOnce and the snapshots of saved segments now')
    .action(() => runRollups(loadSettings(), interruption()));

  program
    .command('unpack')
    .description('make every packed day a plain key again')
    .action(() => runUnpack(loadSettings(), interruption()));

  program
    .command('demo')
    .description('serve made-up visits from a temporary Redis')
    .option('--users <count>', 'how many users sign up', wholeNumber(1, 20_000_000), 100_000)
    .option('--days <count>', 'how many days before today', wholeNumber(30, 1_100), 120)
    .option('--seed <number>', 'one seed gives one history', wholeNumber(0, 2 ** 32), 1)
    .action((options: DemoOptions) => runDemo(loadVariables(), options, interruption()));

  return program;
}
