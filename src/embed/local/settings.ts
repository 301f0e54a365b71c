import type { Settings } from '../../config/settings';
import { readSettings } from '../../config/settings.reader';
import { SETTING_OPTIONS } from '../option-reader';
import type { LocalOptions } from '../options';

/** Each option under its setting's name: `TIME_ZONE` is `timeZone`. */
const OPTION_OF = new Map(SETTING_OPTIONS.map((name) => [name.replace(/[A-Z]/g, '_$&').toUpperCase(), name]));

/** Gives the options to the reader of the service's environment, so that both have the same rules. */
export function settingsOf(options: LocalOptions): Settings {
  const variables = [...OPTION_OF].map(([setting, name]) => [setting, options[name]?.toString()] as const);
  return readSettings(Object.fromEntries(variables));
}

/** Rewrites a message about settings as one about options. What it quotes, and a command, stay as they are. */
export function inOptionNames(message: string): string {
  return message.replace(/"(?:[^"\\]|\\.)*"|`[^`]*`|\b[A-Z_]+\b/g, (word) => OPTION_OF.get(word) ?? word);
}
