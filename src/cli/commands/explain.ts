import { Command } from 'commander';

export const explainCommand = new Command('explain')
  .description('tell why an Application is OutOfSync, and what cures it')
  .action(() => {
    throw new Error('explain is not built yet');
  });
