import { Presets, SingleBar } from 'cli-progress';

/** Shows a bar on standard error during some work, if that is a terminal. */
export async function withProgress<Result>(
  label: string,
  total: number,
  work: (advance: (steps: number) => void) => Promise<Result>,
): Promise<Result> {
  const format = `${label} {bar} {percentage}%`;
  const bar = new SingleBar({ format, clearOnComplete: true, linewrap: true }, Presets.shades_classic);
  bar.start(total, 0);
  try {
    return await work((steps) => bar.increment(steps));
  } finally {
    bar.stop();
  }
}
