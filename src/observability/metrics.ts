import { Counter, Histogram, Registry } from 'prom-client';
import { processMetrics, SECONDS } from './process.metrics';

/** Each has few values, and none is a caller's text. */
export interface RequestLabels {
  method: string;
  route: string;
  status: number;
}

/** What one app has done since it started. */
export class Metrics {
  private readonly registry = new Registry();

  private readonly requests = new Histogram({
    name: 'rollcall_http_request_duration_seconds',
    help: 'Requests, and the time from their headers to the end of the reply.',
    labelNames: ['method', 'route', 'status'],
    buckets: SECONDS,
    registers: [this.registry],
  });

  private readonly logins = new Counter({
    name: 'rollcall_logins_recorded_total',
    help: 'Logins that Redis has acknowledged, repeats included.',
    registers: [this.registry],
  });

  countRequest(labels: RequestLabels, seconds: number): void {
    this.requests.observe(labels, seconds);
  }

  countLogins(count: number): void {
    this.logins.inc(count);
  }

  /** In Prometheus's text format, with the process's metrics and the given ones. */
  render(others: Registry): Promise<string> {
    return Registry.merge([this.registry, others, processMetrics()]).metrics();
  }
}
