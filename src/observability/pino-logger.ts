import type { LoggerService } from '@nestjs/common';
import pino, { type DestinationStream, type Level } from 'pino';
import pretty from 'pino-pretty';
import type { LogLevel } from '../config/settings-reader';

/** Under these contexts, Nest logs every module and route at start. */
const CHATTER = ['NestFactory', 'InstanceLoader', 'RoutesResolver', 'RouterExplorer', 'NestApplication'];
/** Nest logs a failed start here; the command reports it, more plainly. */
const FAILED_START = 'ExceptionHandler';

/** Logs go to standard error, since standard output is for a command's result. */
function standardError(): DestinationStream {
  return process.stderr.isTTY
    ? pretty({ destination: 2, sync: true, singleLine: true, ignore: 'pid,hostname,context' })
    : pino.destination(2);
}

/** Puts pino behind Nest's `Logger`. A message is text, an error, or an object of fields with a `msg`. */
export class PinoLogger implements LoggerService {
  private readonly pino: pino.Logger;

  constructor(level: LogLevel, destination = standardError()) {
    const formatters = { level: (label: string) => ({ level: label }) };
    this.pino = pino({ level, formatters, timestamp: pino.stdTimeFunctions.isoTime }, destination);
  }

  readonly debug = this.writerOf('debug');
  readonly log = this.writerOf('info');
  readonly warn = this.writerOf('warn');
  readonly error = this.writerOf('error');
  readonly fatal = this.writerOf('fatal');

  private writerOf(level: Level): LoggerService['log'] {
    return (message: unknown, ...details: unknown[]) => {
      if (!this.pino.isLevelEnabled(level)) return;
      const context = details.at(-1);
      if (context === FAILED_START || (level === 'info' && CHATTER.includes(context as string))) return;
      this.pino[level]({ context, ...fieldsOf(message) });
    };
  }
}

function fieldsOf(message: unknown): object {
  // An error's other fields stay out: those of ioredis hold the command, with its ids or password.
  if (message instanceof Error) return { msg: message.message, stack: message.stack };
  return typeof message === 'object' && message !== null ? message : { msg: String(message) };
}
