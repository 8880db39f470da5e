// Joins the drafts, each for one host, into as few exposures as can hold them.
import type { ParentRef } from '../api/argocd-exposure.ts';
import { groupBy } from '../object/group.ts';
import type { Draft } from './drafts.ts';

export function merge(drafts: Draft[]): Draft[] {
  return mergeHosts(mergeGrpc(drafts));
}

/** gRPC on the UI's own host becomes `grpc: true`, since two routes there would cut each other off. */
function mergeGrpc(drafts: Draft[]): Draft[] {
  const keyOf = ({ target, spec: { hosts, path = '/', gateway } }: Draft): string =>
    JSON.stringify([target.reference, hosts, path, gateway.filters, gateway.passthrough]);
  const keysOf = (endpoint: 'grpc' | undefined): Set<string> =>
    new Set(drafts.filter(({ spec }) => spec.endpoint === endpoint).map(keyOf));
  const [ui, cli] = [keysOf(undefined), keysOf('grpc')];
  return drafts.flatMap((draft) => {
    const { spec } = draft;
    if (spec.endpoint === 'grpc') return ui.has(keyOf(draft)) ? [] : draft;
    return spec.endpoint === undefined && cli.has(keyOf(draft))
      ? { ...draft, spec: { ...spec, grpc: true } }
      : draft;
  });
}

/** Hosts of one Ingress share an exposure if they differ in nothing but their listeners. */
function mergeHosts(drafts: Draft[]): Draft[] {
  const groups = groupBy(drafts, ({ ingress, target, spec, servesPlainHttp }) => {
    const paths = [spec.path ?? '', ...(spec.extraPaths ?? [])].sort();
    const { endpoint, grpc, gateway } = spec;
    return JSON.stringify([
      ingress,
      endpoint,
      target.reference,
      paths,
      grpc,
      gateway.filters,
      servesPlainHttp,
    ]);
  });
  return [...groups.values()].map((group) => group.reduce(withHostsOf));
}

function withHostsOf(draft: Draft, { spec: other }: Draft): Draft {
  const { hosts, gateway } = draft.spec;
  const redirects = union(gateway.httpRedirect?.parentRefs, other.gateway.httpRedirect?.parentRefs);
  return {
    ...draft,
    spec: {
      ...draft.spec,
      hosts: [...new Set([...hosts, ...other.hosts])],
      gateway: {
        ...gateway,
        parentRefs: union(gateway.parentRefs, other.gateway.parentRefs),
        httpRedirect: redirects.length > 0 ? { parentRefs: redirects } : undefined,
      },
    },
  };
}

function union(one: ParentRef[] = [], other: ParentRef[] = []): ParentRef[] {
  return [...new Map([...one, ...other].map((ref) => [ref.sectionName, ref])).values()];
}
