import { createLogger, format, type Logger, transports } from 'winston';

export type { Logger };

const readable = format.printf(({ timestamp, level, message, parent }) => {
  const subject = typeof parent === 'string' ? `${parent}: ` : '';
  // Text from the cluster must not be able to forge a line or steer the terminal.
  const text = `${subject}${String(message)}`.replace(/\p{Cc}/gu, (character) =>
    JSON.stringify(character).slice(1, -1),
  );
  return `${String(timestamp).slice(11, 23)} ${level} ${text}`;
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
