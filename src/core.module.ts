import { type DynamicModule, Module, type OnModuleInit } from '@nestjs/common';
import { AnalyticsModule } from './analytics/analytics.module';
import { Calendar } from './calendar/calendar';
import { Clock } from './calendar/clock';
import { Settings } from './config/settings';
import { ImportModule } from './import/import.module';
import { LoginModule } from './login/login.module';
import { Metrics } from './metrics/metrics';
import { ObservabilityModule } from './observability/observability.module';
import { Transfers } from './operations/transfers';
import { PinModule } from './pins/pin.module';
import { PropertyModule } from './properties/property.module';
import { RedisConnectionModule } from './redis/redis.module';
import { RemovalModule } from './removal/removal.module';
import { RollupModule } from './rollup/rollup.module';
import { SavedModule } from './saved/saved.module';
import { StoreModule, Upkeep } from './store';
import { TraitModule } from './traits/trait.module';

/** The settings, the clock, the counters and the one Redis connection, which every module may inject. */
@Module({})
export class FoundationModule {
  static register(settings: Settings, clock = new Clock()): DynamicModule {
    return {
      module: FoundationModule,
      global: true,
      imports: [RedisConnectionModule.register(settings.redis)],
      providers: [
        { provide: Settings, useValue: settings },
        { provide: Clock, useValue: clock },
        Calendar,
        Metrics,
        Transfers,
      ],
      exports: [Settings, Clock, Calendar, Metrics, Transfers, RedisConnectionModule],
    };
  }
}

export interface CoreOptions {
  /** A command that ends by itself runs without the schedule, and so does an application's test. */
  isScheduled?: boolean;
  clock?: Clock;
}

/** All that Rollcall can do, without HTTP. The server, the command and the embedded module are doors to it. */
@Module({})
export class CoreModule implements OnModuleInit {
  constructor(private readonly upkeep: Upkeep) {}

  static register(settings: Settings, { isScheduled = true, clock }: CoreOptions = {}): DynamicModule {
    const features = [
      LoginModule,
      ImportModule,
      RemovalModule,
      AnalyticsModule,
      PropertyModule,
      TraitModule,
      SavedModule,
      PinModule,
      isScheduled ? RollupModule.scheduled() : RollupModule,
      ObservabilityModule,
    ];
    return {
      module: CoreModule,
      imports: [FoundationModule.register(settings, clock), StoreModule, ...features],
      exports: features,
    };
  }

  onModuleInit(): Promise<void> {
    return this.upkeep.checkAtStart();
  }
}
