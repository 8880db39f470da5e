import { Command } from 'commander';
import { checkCommand } from './commands/check.ts';
import { diffCommand } from './commands/diff.ts';
import { explainCommand } from './commands/explain.ts';
import { migrateCommand } from './commands/migrate.ts';
import { renderCommand } from './commands/render.ts';
import { runCommand } from './commands/run.ts';
import { VERSION } from './version.ts';

const EXIT_ERROR = 2;

// Each command is imported when it is called, so that none pays for the libraries of another.
const program = new Command('argocd-ingress')
  .description('Keeps the Ingresses and Gateway API routes of Argo CD in sync.')
  .version(VERSION)
  .exitOverride((error) => process.exit(error.exitCode === 0 ? 0 : EXIT_ERROR));

const commands = [runCommand, renderCommand, checkCommand, migrateCommand, explainCommand, diffCommand];
for (const command of commands) program.addCommand(command.copyInheritedSettings(program));

// A reader such as `head` may stop early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

program.parseAsync().catch(async (error: unknown) => {
  const { describeFailure } = await import('./failure.ts');
  process.stderr.write(`error: ${describeFailure(error)}\n`, () => process.exit(EXIT_ERROR));
});
