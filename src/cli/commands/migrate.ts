import { Command } from 'commander';

export const migrateCommand = new Command('migrate')
  .description('print the exposures that replace an Ingress on a Gateway')
  .action(() => {
    throw new Error('migrate is not built yet');
  });
