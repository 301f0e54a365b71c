import { config } from 'dotenv';
import type { Settings } from '../config/settings';
import { readSettings, type Variables } from '../config/settings-reader';

/** The process's variables, over those of `.env` in the working directory. */
export function loadVariables(): Variables {
  return { ...config({ processEnv: {} }).parsed, ...process.env };
}

export function loadSettings(): Settings {
  return readSettings(loadVariables());
}
