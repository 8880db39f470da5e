import { createLogger, format, type Logger, transports } from 'winston';
import { printable } from '../object/text.ts';
import { framesOf, isUnexpected } from './stack.ts';

export type { Logger };

/** `logger.error(message, { error })` adds a `stack` if the error is a bug, and nothing otherwise. */
const stackOfBugs = format((entry) => {
  if (isUnexpected(entry.error)) entry.stack = framesOf(entry.error).join('\n');
  delete entry.error;
  return entry;
});

const readable = format.printf(({ timestamp, level, message, parent, stack }) => {
  const subject = typeof parent === 'string' ? `${parent}: ` : '';
  const line = `${String(timestamp).slice(11, 23)} ${level} ${printable(subject + String(message))}`;
  return typeof stack === 'string' ? [line, ...stack.split('\n').map(printable)].join('\n') : line;
});

/** One JSON object a line, or plain sentences on a terminal. */
export function makeLogger(level: string): Logger {
  const style = process.stdout.isTTY
    ? [format.colorize(), readable]
    : [format.printf((entry) => JSON.stringify(entry))];
  return createLogger({
    level,
    format: format.combine(format.timestamp(), stackOfBugs(), ...style),
    transports: [new transports.Console()],
  });
}
