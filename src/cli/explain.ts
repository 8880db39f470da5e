import { ArgoCdClient, type Filter } from '../explain/argocd/client.ts';
import { type LoginFlags, resolveLogin } from '../explain/argocd/login.ts';
import { Session } from '../explain/argocd/session.ts';
import type { ApplicationName } from '../explain/argocd/types.ts';
import { type Explanation, nameOf } from '../explain/explanation.ts';
import { summaryOf } from '../explain/fleet.ts';
import { jsonReport } from '../explain/json-report.ts';
import { explainSelection, type Selection } from '../explain/read.ts';
import { applicationsReport, fleetReport, whereItBelongs } from '../explain/text-report.ts';
import { toJson } from '../object/json.ts';
import { quote } from '../object/text.ts';
import { paint, showProgress } from './terminal.ts';
import { USER_AGENT } from './version.ts';
import { warn } from './warn.ts';

export interface ExplainFlags extends LoginFlags, Filter {
  all?: boolean;
  namespace?: string;
  includeSynced?: boolean;
  output: 'text' | 'json' | 'patch';
}

export async function explain(names: string[], flags: ExplainFlags): Promise<void> {
  const selection = selectionOf(names, flags);
  const session = new Session(resolveLogin(flags, process.env), USER_AGENT);
  const applications = await explainSelection(new ArgoCdClient(session), selection, (done, total) => {
    showProgress(`Explained ${done} of ${total} Applications`);
  }).finally(() => showProgress(''));

  process.stdout.write(outputOf(flags, selection, applications));
  const { outOfSync, errors } = summaryOf(applications);
  process.exitCode = errors > 0 ? 2 : Number(outOfSync > 0);
}

function selectionOf(given: string[], flags: ExplainFlags): Selection {
  if (flags.namespace !== undefined) {
    throw new Error("-n is not used; give the Application's own namespace with -N, if it is not Argo CD's");
  }
  const names = [...new Set(given)];
  const isFleet = flags.all === true || flags.selector !== undefined || flags.project !== undefined;
  if (isFleet === names.length > 0) {
    throw new Error('give either the names of Applications, or --all, -l or --project');
  }
  if (flags.output === 'patch' && names.length !== 1) {
    throw new Error('-o patch takes the name of one Application; -o json has the patch of each');
  }
  return isFleet
    ? { filter: flags, includesSynced: flags.includeSynced ?? false }
    : { names: names.map((name) => parseName(name, flags.appNamespace)) };
}

function parseName(text: string, defaultNamespace: string | undefined): ApplicationName {
  const [, namespace = defaultNamespace, name] =
    /^(?:([a-z\d][-a-z\d]*)\/)?([a-z\d][-a-z\d.]*)$/.exec(text) ?? [];
  if (!name) throw new Error(`${quote(text)} is not an Application's NAME or NAMESPACE/NAME`);
  return { name, namespace };
}

function outputOf({ output }: ExplainFlags, selection: Selection, applications: Explanation[]): string {
  if (output === 'json') return jsonReport(applications);
  if (output === 'patch') return applications.map(patchOutput).join('');
  return ('names' in selection ? applicationsReport : fleetReport)(applications, paint);
}

/** Standard output is only the patch, so what it does not cure goes to standard error. */
function patchOutput(application: Explanation): string {
  const { error, objects, owner, patch } = application;
  if (error !== undefined) throw new Error(`${nameOf(application)} could not be checked: ${error}`);
  for (const { resource, reasons } of objects) {
    const causes = new Set(reasons.filter(({ patchedBy }) => !patchedBy).map(({ cause }) => cause));
    if (causes.size > 0) {
      warn(`${resource.kind} ${nameOf(resource)} stays OutOfSync: ${[...causes].join(', ')}`);
    }
  }
  if (owner && Object.keys(patch).length > 0) warn(whereItBelongs(owner));
  return `${toJson(patch, 2)}\n`;
}
