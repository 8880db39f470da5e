import { Command } from 'commander';

export const checkCommand = new Command('check')
  .description('prove with real requests that Argo CD answers at its address')
  .action(() => {
    throw new Error('check is not built yet');
  });
