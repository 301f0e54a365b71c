import { RollupAnswerService } from '../analytics/rollups/rollup-answer.service';
import type { Settings } from '../config/settings';
import { RollupService } from '../rollup/rollup.service';
import { withServices } from './lifetime';

export function runRollups(settings: Settings, interrupted: AbortSignal): Promise<void> {
  return withServices(settings, async (services) => {
    interrupted.throwIfAborted();
    const { rollups, snapshots } = await services.get(RollupService).runRollups({}, interrupted);
    for (const { name } of rollups) {
      const { count, event, from, to } = await services.get(RollupAnswerService).countRollup({ name });
      console.log(`${name}: ${count} (${event}, ${from} to ${to})`);
    }
    for (const { key, count, lastError } of snapshots) {
      if (lastError === null) {
        console.log(`${key}: ${count}`);
      } else {
        console.error(`${key} was not built: ${lastError}`);
        process.exitCode = 1;
      }
    }
  });
}
