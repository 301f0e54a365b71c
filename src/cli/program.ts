import { Command } from 'commander';
import { loadVariables } from '../config/environment';
import type { Settings } from '../config/settings';
import { readSettings } from '../config/settings.reader';
import { VERSION } from '../config/version';
import { interruption } from './lifetime';
import { runRollups } from './rollup.command';
import { serve } from './serve.command';

const settings = (): Settings => readSettings(loadVariables());

export function createProgram(): Command {
  const program = new Command('rollcall')
    .description('Exact active-user analytics on Redis bitmaps. Settings come from the environment or .env.')
    .version(VERSION);

  program
    .command('serve', { isDefault: true })
    .description('serve the API, Swagger UI and the dashboard')
    .action(() => serve(settings(), interruption()));

  program
    .command('rollup')
    .description('recompute week_logined and month_loginOnce now')
    .action(() => runRollups(settings()));

  return program;
}
