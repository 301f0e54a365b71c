#!/usr/bin/env node
import 'reflect-metadata';
import { startLogging } from './cli/lifetime';
import { createProgram } from './cli/program';
import { RollcallError } from './errors';

// Commander's own default command would take a mistyped command for its argument.
const words = process.argv.length > 2 ? process.argv.slice(2) : ['serve'];

createProgram()
  .hook('preAction', (_, command) => startLogging(command.name()))
  .parseAsync(words, { from: 'user' })
  .catch((error: unknown) => {
    // A start that failed halfway may have left a connection open, which would keep the process alive.
    const report =
      error instanceof RollcallError ? `rollcall: ${error.message}` : String((error as Error).stack);
    process.stderr.write(`${report}\n`, () => process.exit(1));
  });
