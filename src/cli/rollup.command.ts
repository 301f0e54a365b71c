import { RollupAnswerService } from '../analytics/rollups/rollup-answer.service';
import type { Settings } from '../config/settings';
import { RollupService } from '../rollup/rollup.service';
import { withServices } from './lifetime';

export function runRollups(settings: Settings, interrupted: AbortSignal): Promise<void> {
  return withServices(settings, async (services) => {
    interrupted.throwIfAborted();
    for (const { name } of (await services.get(RollupService).runRollups()).rollups) {
      const { count, event, from, to } = await services.get(RollupAnswerService).countRollup({ name });
      console.log(`${name}: ${count} (${event}, ${from} to ${to})`);
    }
  });
}
