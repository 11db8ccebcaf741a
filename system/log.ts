// Logs are pino's, on stderr. Loading pino costs 20 ms, so a quiet process never does.
import { createRequire } from 'node:module';
import type { Logger } from 'pino';

export const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'silent'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

let logger: Logger | undefined;

export function log(level: Exclude<LogLevel, 'silent'>, fields: object, message: string): void {
  const { TSMPI_LOG_LEVEL: threshold = 'warn', TSMPI_RANK: rank } = process.env;
  if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(threshold as LogLevel)) return;
  if (!logger) {
    const pino = createRequire(import.meta.url)('pino') as typeof import('pino');
    const base = { pid: process.pid, rank: rank === undefined ? undefined : Number(rank) };
    logger = pino({ level: 'trace', base }, pino.destination({ dest: 2, sync: true }));
  }
  logger[level](fields, message);
}
