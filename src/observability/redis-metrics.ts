import { Counter, Gauge, type Registry } from 'prom-client';
import { sumOf } from '../lists';
import type { ServerInfo } from '../redis/connection';

/** What the masters say of their memory, added up. */
export function addRedisMetrics(registry: Registry, masters: readonly ServerInfo[]): void {
  const registers = [registry];
  const total = (field: string): number => sumOf(masters.map((info) => Number(info[field] ?? 0)));
  new Counter({
    name: 'rollcall_redis_evicted_keys_total',
    help: 'Keys that Redis has evicted. An evicted day counts as nobody, so this must stay 0.',
    registers,
  }).inc(total('evicted_keys'));
  new Gauge({ name: 'rollcall_redis_used_bytes', help: "Redis's used_memory.", registers }).set(
    total('used_memory'),
  );
  new Gauge({
    name: 'rollcall_redis_max_bytes',
    help: "Redis's maxmemory; 0 if it has none.",
    registers,
  }).set(total('maxmemory'));
}
