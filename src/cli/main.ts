#!/usr/bin/env node
import { Command } from 'commander';
import { checkCommand } from './commands/check.ts';
import { diffCommand } from './commands/diff.ts';
import { explainCommand } from './commands/explain.ts';
import { migrateCommand } from './commands/migrate.ts';
import { renderCommand } from './commands/render.ts';
import { runCommand } from './commands/run.ts';
import { load } from './load.ts';
import { VERSION } from './version.ts';

const EXIT_ERROR = 2;

const program = new Command('argocd-ingress')
  .description('Exposes Argo CD and keeps it so, proves that it answers, and explains an OutOfSync.')
  .version(VERSION)
  .exitOverride((error) => process.exit(error.exitCode === 0 ? 0 : EXIT_ERROR));

const commands = [runCommand, renderCommand, checkCommand, migrateCommand, explainCommand, diffCommand];
for (const command of commands) program.addCommand(command.copyInheritedSettings(program));

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // A reader such as `head` may stop early.
  if (error.code !== 'EPIPE') exitWith([`cannot write the output: ${error.message}`]);
});
// With nowhere to report it, a failed write of a warning is dropped.
process.stderr.on('error', () => undefined);
// Node would exit with 1, which means a finding.
process.on('uncaughtException', (error) => fail(error, true));

program.parseAsync().catch((error: unknown) => fail(error, false));

function fail(error: unknown, isUncaught: boolean): void {
  process.exitCode = EXIT_ERROR;
  exitWith(load('failure').describeFailure(error, isUncaught));
}

function exitWith(lines: string[]): void {
  process.stderr.write(`error: ${lines.join('\n')}\n`, () => process.exit(EXIT_ERROR));
}
