import type { RedisAddress, RedisTarget } from '../config/redis-target';
import { shellWord } from '../errors';
import { socketPathOf } from '../redis/data-directory';

/** What a started service prints: the addresses to open, and the command that reaches its data. */
export function welcome(url: string, redis: RedisTarget): string {
  return [
    'Rollcall is ready.',
    `  Dashboard   ${url}/`,
    `  Swagger UI  ${url}/docs`,
    `  Data        ${redisCliLine(redis)}`,
  ].join('\n');
}

/** Leaves the password out; redis-cli asks for it. */
function redisCliLine(target: RedisTarget): string {
  if (target.kind === 'private') return `redis-cli -s ${shellWord(socketPathOf(target.directory))}`;
  const { username, password, tls, caFile } =
    target.kind === 'sentinel' ? target.sentinelAccess : target.access;
  const reach = ({ host, port }: RedisAddress): string =>
    [
      `redis-cli -h ${host} -p ${port}`,
      tls && '--tls',
      caFile && `--cacert ${shellWord(caFile)}`,
      username && `--user ${shellWord(username)}`,
      password && '--askpass',
    ]
      .filter(Boolean)
      .join(' ');
  switch (target.kind) {
    case 'single':
      return reach(target.address) + (target.database ? ` -n ${target.database}` : '');
    case 'cluster':
      return `${reach(target.seeds[0]!)} -c`;
    case 'sentinel':
      return `${reach(target.sentinels[0]!)} SENTINEL get-master-addr-by-name ${shellWord(target.master)}`;
  }
}
