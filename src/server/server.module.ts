import { type DynamicModule, Module } from '@nestjs/common';
import { AccountController } from '../analytics/accounts/account.controller';
import { InfoController, StorageController } from '../analytics/info/info.controller';
import { LeaderboardController } from '../analytics/leaderboard/leaderboard.controller';
import { ProfileController } from '../analytics/profiles/profile.controller';
import { ReportController } from '../analytics/reports/report.controller';
import { RollupAnswerController } from '../analytics/rollups/rollup-answer.controller';
import { SegmentController, SelectionController } from '../analytics/segments/segment.controller';
import type { Settings } from '../config/settings';
import { CoreModule } from '../core.module';
import { DashboardModule } from '../dashboard/dashboard.module';
import { ImportController } from '../import/import.controller';
import { TrackerController } from '../import/trackers/tracker.controller';
import { LoginController } from '../login/login.controller';
import { HealthController } from '../observability/health.controller';
import { MetricsController } from '../observability/metrics.controller';
import { PinController } from '../pins/pin.controller';
import { PropertyController } from '../properties/property.controller';
import { RemovalController } from '../removal/removal.controller';
import { RollupController } from '../rollup/rollup.controller';
import { SavedController } from '../saved/saved.controller';
import { StoreModule } from '../store';
import { TraitController } from '../traits/trait.controller';
import { CacheWarmer } from './cache-warmer';
import { UploadParser } from './upload-parser';

/** The core's operations as routes, in the order in which Swagger UI lists them, and the dashboard. */
@Module({
  imports: [DashboardModule, StoreModule],
  controllers: [
    LoginController,
    ImportController,
    TrackerController,
    RemovalController,
    SelectionController,
    ProfileController,
    InfoController,
    RollupAnswerController,
    SegmentController,
    AccountController,
    SavedController,
    PropertyController,
    TraitController,
    ReportController,
    LeaderboardController,
    PinController,
    RollupController,
    HealthController,
    MetricsController,
    StorageController,
  ],
  providers: [CacheWarmer, UploadParser],
})
export class ServerModule {
  static register(settings: Settings): DynamicModule {
    return { module: ServerModule, imports: [CoreModule.register(settings)] };
  }
}
