import { type DynamicModule, Module } from '@nestjs/common';
import { AnalyticsModule } from './analytics/analytics.module';
import { Calendar } from './calendar/calendar';
import { Clock } from './calendar/clock';
import { Settings } from './config/settings';
import { DashboardModule } from './dashboard/dashboard.module';
import { HealthModule } from './observability/health.module';
import { LoginModule } from './login/login.module';
import { RedisConnectionModule } from './redis/redis.module';
import { RollupModule } from './rollup/rollup.module';

/** The settings, the clock and the one Redis connection, which every module may inject. */
@Module({})
export class FoundationModule {
  static register(settings: Settings): DynamicModule {
    return {
      module: FoundationModule,
      global: true,
      imports: [RedisConnectionModule.register(settings.redis)],
      providers: [{ provide: Settings, useValue: settings }, Clock, Calendar],
      exports: [Settings, Clock, Calendar, RedisConnectionModule],
    };
  }
}

@Module({})
export class AppModule {
  /** A command that ends by itself runs without the schedule. */
  static register(settings: Settings, { isScheduled = true } = {}): DynamicModule {
    return {
      module: AppModule,
      imports: [
        FoundationModule.register(settings),
        LoginModule,
        AnalyticsModule,
        isScheduled ? RollupModule.scheduled() : RollupModule,
        HealthModule,
        DashboardModule,
      ],
    };
  }
}
