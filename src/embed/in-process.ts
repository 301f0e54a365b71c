import { clientOver } from '../client';
import { type Settings, variableOf } from '../config/settings';
import { readSettings } from '../config/settings-reader';
import type { Backend } from './backend';
import { CoreStarter } from './core-starter';
import { localTransport } from './local-transport';
import { SETTING_OPTIONS } from './option-reader';
import type { LocalOptions, RollcallOptions } from './options';

/** Rollcall in the application's own process. This file leads to all of the core, so it is loaded only if needed. */
export function inProcess(options: RollcallOptions): Backend {
  const starter = new CoreStarter(settingsOf(options));
  return {
    client: clientOver(localTransport(starter), options.timeoutMs),
    start: () => starter.start(),
    close: () => starter.close(),
  };
}

/** Gives the options to the reader of the service's environment, so that both have the same rules. */
export function settingsOf(options: LocalOptions): Settings {
  const variables = SETTING_OPTIONS.map((name) => [variableOf(name), options[name]?.toString()] as const);
  return readSettings(Object.fromEntries(variables));
}
