import { hash } from 'node:crypto';
import { chunksOf } from '../lists';
import preamble from './script.lua';

/** A Lua script. `Reply` is the shape of what it returns. */
export interface Script<Reply> {
  readonly source: string;
  readonly sha: string;
  readonly reply?: Reply;
}

export type Argument = string | number | Buffer;

/** A script finds these as `keys.<name>`. One that is undefined is nil there. */
export type ScriptKeys = Readonly<Record<string, string | readonly string[] | undefined>>;

/** A script finds these as `args.<name>`, as text. One that is undefined or false is nil there. */
export type ScriptArgs = Readonly<Record<string, Argument | readonly Argument[] | boolean | undefined>>;

export interface ScriptInput {
  keys: ScriptKeys;
  args?: ScriptArgs;
}

type Scripts<Replies> = { readonly [Name in keyof Replies]: Script<Replies[Name]> };

const SCRIPT_LINE = /^--script (\w+)(.*)$/m;

/**
 * Takes the scripts out of a `.lua` file. Each begins with a line `--script <name> [flags=<Redis's flags>]`, or has
 * `no-shebang` in place of flags. The lines above the first are shared: by this file's scripts, and by any file
 * that has a line `--include <path>`.
 */
export function loadScripts<Replies>(lua: string): Scripts<Replies> {
  const [shared = '', ...sections] = (preamble + lua).split(SCRIPT_LINE);
  const scripts = chunksOf(sections, 3).map(([scriptName, flags, body]) => {
    const source = (flags === ' no-shebang' ? '' : `#!lua${flags!}\n`) + shared + body!;
    return [scriptName, { source, sha: hash('sha1', source) }];
  });
  return Object.fromEntries(scripts) as Scripts<Replies>;
}

/** What follows a script in EVAL. The first argument tells script.lua the names of all others. */
export function evalArguments(keys: ScriptKeys, args: ScriptArgs): Argument[] {
  const [flatKeys, flatArgs] = [flatten(keys), flatten(args)];
  const shapes = JSON.stringify([flatKeys.shape, flatArgs.shape]);
  return [flatKeys.values.length, ...flatKeys.values, shapes, ...flatArgs.values];
}

function flatten(named: ScriptArgs): { shape: (string | number)[]; values: Argument[] } {
  const [shape, values]: [(string | number)[], Argument[]] = [[], []];
  for (const [name, value] of Object.entries(named)) {
    if (value === undefined || value === false) continue;
    const isList = typeof value === 'object' && !Buffer.isBuffer(value);
    shape.push(name, isList ? value.length : -1);
    if (isList) values.push(...value);
    else values.push(value === true ? 1 : value);
  }
  return { shape, values };
}
