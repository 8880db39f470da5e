import { cli } from './cli.ts';

/** Runs `check -o json`. `faults` has the reason of each check of the first target that failed or warned. */
export async function check(args, options = {}) {
  const { code, stdout, stderr } = await cli(['check', ...args, '-o', 'json'], options);
  if (!stdout) return { code, stderr };
  const report = JSON.parse(stdout);
  const [target] = report.targets;
  return { code, stderr, report, target, faults: target && faultsOf(target) };
}

export function faultsOf({ checks }) {
  return Object.fromEntries(
    checks.filter(({ reason }) => reason).map(({ check, reason }) => [check, reason]),
  );
}

export function resultsOf({ checks }) {
  return Object.fromEntries(checks.map(({ check, result }) => [check, result]));
}

/** The faults of a server host on which one thing stops every request. */
export function everywhere(reason) {
  return { ui: reason, api: reason, 'grpc-web': reason, webhook: reason };
}
