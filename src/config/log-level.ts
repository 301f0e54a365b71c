import { Environment, type Variables } from './environment';

const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

export type LogLevel = (typeof LOG_LEVELS)[number];

export function readLogLevel(variables: Variables, fallback: LogLevel): LogLevel {
  return new Environment(variables).choice('LOG_LEVEL', LOG_LEVELS, fallback);
}
