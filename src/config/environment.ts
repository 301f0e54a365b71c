import { config } from 'dotenv';
import { quoted, SetupError } from '../errors';

export type Variables = Readonly<Record<string, string | undefined>>;

/** The process's variables, over those of `.env` in the working directory. */
export function loadVariables(): Variables {
  return { ...config({ processEnv: {} }).parsed, ...process.env };
}

/** Reads variables by kind. An empty one counts as unset. */
export class Environment {
  constructor(private readonly variables: Variables) {}

  text(name: string): string | undefined {
    return this.variables[name]?.trim() || undefined;
  }

  list(name: string): string[] {
    const items = this.text(name)?.split(',') ?? [];
    return items.map((item) => item.trim()).filter(Boolean);
  }

  integer(name: string, fallback: number, max: number): number {
    return this.optionalInteger(name, 0, max) ?? fallback;
  }

  optionalInteger(name: string, min: number, max: number): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw badSetting(name, `a whole number from ${min} to ${max}`, text);
  }

  choice<Choice extends string>(name: string, choices: readonly Choice[], fallback: Choice): Choice {
    const text = this.text(name) ?? fallback;
    const choice = choices.find((candidate) => candidate === text.toLowerCase());
    if (choice) return choice;
    throw badSetting(name, choices.join(' or '), text);
  }
}

export function badSetting(name: string, expected: string, actual: string): SetupError {
  return new SetupError(`${name} must be ${expected}, not ${quoted(actual)}`);
}
