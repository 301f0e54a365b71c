import type { Settings } from '../config/settings';
import { grouped } from '../errors';
import { Compactor } from '../store';
import { withServices } from './lifetime';

export function runUnpack(settings: Settings, interrupted: AbortSignal): Promise<void> {
  return withServices(settings, async (services) => {
    const days = await services.get(Compactor).unpack(interrupted);
    console.log(`Unpacked ${grouped(days)} ${days === 1 ? 'day' : 'days'}.`);
    if (settings.packAfterDays === undefined) return;
    console.error(
      'Warning: PACK_AFTER_DAYS is set, so the service will pack them again. Unset it and restart.',
    );
  });
}
