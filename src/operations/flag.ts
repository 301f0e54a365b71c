/** `?dryRun` alone means true. What is neither true nor false stays text. */
export function readFlag(text: string): boolean | string {
  return /^(true|1|)$/i.test(text) ? true : /^(false|0)$/i.test(text) ? false : text;
}
