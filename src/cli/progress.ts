import { Presets, SingleBar } from 'cli-progress';
import { grouped } from '../errors';

/**
 * Shows a bar on standard error during some work, if that is a terminal. With no total, as for a
 * pipe, the steps are bytes and it shows their sum.
 */
export async function withProgress<Result>(
  label: string,
  total: number | undefined,
  work: (advance: (steps: number) => void) => Promise<Result>,
): Promise<Result> {
  const format =
    total === undefined
      ? (_: unknown, { value }: { value: number }): string => `${label} ${grouped(value)} bytes`
      : `${label} {bar} {percentage}%`;
  const bar = new SingleBar({ format, clearOnComplete: true, linewrap: true }, Presets.shades_classic);
  bar.start(total ?? Infinity, 0);
  try {
    return await work((steps) => bar.increment(steps));
  } finally {
    bar.stop();
  }
}
