// Finds the parents to check, and reads what their targets depend on.
import { PARENT_TYPES } from '../../api/resources.ts';
import { KubeClient } from '../../kube/client.ts';
import { Connection } from '../../kube/connection.ts';
import { hasCode } from '../../kube/errors.ts';
import { type ClusterFlags, defaultNamespace, loadKubeConfig } from '../../kube/kubeconfig.ts';
import { ReadThrough } from '../../lookup/read-through.ts';
import { messageOf, quote, truncate } from '../../object/text.ts';
import type { KubeObject, ResourceType } from '../../object/types.ts';
import { type Plan, isWebhook } from '../target.ts';
import { allowSharedHosts, planOf } from './targets.ts';

export interface ReadOptions extends ClusterFlags {
  namespace?: string;
  /** `NAME` or `KIND/NAME`. With none, every parent in the namespace. */
  name?: string;
  userAgent: string;
}

const CONNECTIONS = 6;

export async function readPlan(options: ReadOptions, warn: (message: string) => void): Promise<Plan> {
  const config = loadKubeConfig(options);
  const { name, namespace = defaultNamespace(config), userAgent } = options;
  const reader = new ReadThrough(
    new KubeClient(new Connection(() => config), { userAgent, connections: CONNECTIONS }),
  );
  const parents = await readParents(reader, { namespace, name }, warn);
  const plan = await reader.evaluate(namespace, (view) => {
    const plans = parents.map((parent) => planOf(parent, view));
    const targets = plans.flatMap((each) => each.targets);
    const needsOthers = name !== undefined && targets.some(({ endpoint }) => isWebhook(endpoint));
    const others = needsOthers ? PARENT_TYPES.flatMap((type) => view.list(type)) : [];
    const neighbours = [...targets, ...others.flatMap((parent) => planOf(parent, view).targets)];
    return {
      targets: allowSharedHosts(targets, neighbours),
      unchecked: plans.flatMap(({ unchecked }) => unchecked),
    };
  });
  if (plan.targets.length + plan.unchecked.length > 0) return plan;
  const which = name === undefined ? `no ArgoCD in namespace ${namespace} enables an` : `${name} enables no`;
  throw new Error(`${which} Ingress or Route; name an ArgoCDExposure, or give --url`);
}

async function readParents(
  reader: ReadThrough,
  selection: { namespace: string; name?: string },
  warn: (message: string) => void,
): Promise<KubeObject[]> {
  const { namespace } = selection;
  const { types, name } = parseName(selection.name);
  const denials: unknown[] = [];
  const read = (type: ResourceType): Promise<KubeObject[] | undefined> =>
    reader.get({ type, namespace, name }).catch((error: unknown) => {
      if (!hasCode(error, 403)) throw error;
      denials.push(error);
      return [];
    });
  const parents = (await Promise.all(types.map(read))).flatMap((found) => found ?? []);

  const [denial] = denials;
  if (parents.length > 0) {
    if (denial && name === undefined) warn(`some parents may be left out: ${messageOf(denial)}`);
    return parents;
  }
  if (denial) throw new Error(`${messageOf(denial)}; --url needs no access to the cluster`);
  throw new Error(await describeAbsence(reader, types, namespace, name));
}

async function describeAbsence(
  reader: ReadThrough,
  types: ResourceType[],
  namespace: string,
  name: string | undefined,
): Promise<string> {
  const kinds = types.map(({ kind }) => kind).join(' or ');
  // A user who may only get a parent is told less.
  const lists = await Promise.all(types.map((type) => reader.get({ type, namespace }).catch(() => [])));
  if (lists.every((list) => !list)) return `this cluster has no CRD for ${kinds}; give --url`;
  const names = new Set(lists.flatMap((list) => list ?? []).map(({ metadata }) => metadata.name));
  const named = name === undefined ? '' : ` named ${quote(name)}`;
  const hint =
    names.size > 0
      ? `it has ${truncate([...names].join(', '), 200)}`
      : 'choose another with -n, or give --url';
  return `namespace ${namespace} has no ${kinds}${named}; ${hint}`;
}

/** The kind is written as for kubectl: in any case, singular or plural, with or without its group. */
function parseName(text: string | undefined): { types: ResourceType[]; name?: string } {
  if (text === undefined) return { types: PARENT_TYPES };
  const [, written, name] = /^(?:([^/.]+)[^/]*\/)?([a-z0-9][-a-z0-9.]*)$/.exec(text) ?? [];
  const types = PARENT_TYPES.filter(
    ({ kind, plural }) => !written || [kind.toLowerCase(), plural].includes(written.toLowerCase()),
  );
  if (name && types.length > 0) return { types, name };
  throw new Error(`${quote(text)} is not NAME, argocd/NAME or argocdexposure/NAME; for a URL, use --url`);
}
