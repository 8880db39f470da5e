// npm run bench [-- NAME...]. docs/performance.md says what each one measures.
import { availableParallelism, cpus } from 'node:os';
import { REFERENCE_DATA } from '../../test/support/crds.ts';
import { benchCheck } from './check.ts';
import { benchDiff } from './diff.ts';
import { benchExplain } from './explain.ts';
import { benchFailover } from './failover.ts';
import { benchFleet } from './fleet.ts';
import { benchMigrate } from './migrate.ts';
import { benchNamespaces } from './namespaces.ts';
import { benchRender } from './render.ts';

const BENCHMARKS = {
  fleet: () => benchFleet({ kind: 'ArgoCD', size: 1000 }),
  exposures: () => benchFleet({ kind: 'ArgoCDExposure', size: 1000 }),
  unrelated: () => benchFleet({ kind: 'ArgoCD', size: 1000, unrelated: 10_000 }),
  large: () => benchFleet({ kind: 'ArgoCD', size: 10_000, rounds: 1 }),
  namespaces: benchNamespaces,
  failover: benchFailover,
  diff: benchDiff,
  explain: benchExplain,
  check: benchCheck,
  migrate: () => benchMigrate(process.env.INGRESS2GATEWAY),
  render: benchRender,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
const unknown = names.find((name) => !Object.hasOwn(BENCHMARKS, name));
if (unknown) throw new Error(`no benchmark "${unknown}"; there are ${Object.keys(BENCHMARKS).join(', ')}`);

console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0].model}`);
if (!REFERENCE_DATA) console.log('REFERENCE_DATA is not set, so small CRDs stand in for the real ones.');
process.on('SIGINT', () => process.exit(130));
for (const name of names) await BENCHMARKS[name]();
