import { createLogger, format, type Logger, transports } from 'winston';
import { printable } from '../object/text.ts';

export type { Logger };

const readable = format.printf(({ timestamp, level, message, parent }) => {
  const subject = typeof parent === 'string' ? `${parent}: ` : '';
  return `${String(timestamp).slice(11, 23)} ${level} ${printable(subject + String(message))}`;
});

/** One JSON object a line, or plain sentences on a terminal. */
export function makeLogger(level: string): Logger {
  const style = process.stdout.isTTY
    ? [format.colorize(), readable]
    : [format.json({ deterministic: false })];
  return createLogger({
    level,
    format: format.combine(format.timestamp(), ...style),
    transports: [new transports.Console()],
  });
}
