import type { ParentRef } from '../api/argocd-exposure.ts';
import { Refusal } from '../api/problem.ts';
import { listenersOf, mayAdmit, mayShareListener, parentName, servesHost } from '../exposure/listeners.ts';
import { type Exposure, isThrough } from '../exposure/model.ts';
import type { ClusterView } from '../instance/cluster-view.ts';

const AT = ['spec', 'gateway'];

/**
 * A parentRef that names no listener attaches to all of them. On the redirect's listener the main route can win,
 * and serve the login over plain HTTP. So such a reference is narrowed to the Gateway's HTTPS listeners.
 */
export function keepOffRedirect(exposure: Exposure, view: ClusterView): Exposure {
  if (!isThrough(exposure, 'gateway') || !exposure.carrier.httpRedirect) return exposure;
  const { carrier, hosts, parent } = exposure;
  const redirects = exposure.carrier.httpRedirect.parentRefs;
  redirects.forEach((ref, index) => refuseLoop(ref, index, view));
  // A TLSRoute cannot attach to an HTTP listener.
  if (carrier.passthrough) return exposure;

  const { namespace } = parent.metadata;
  const parentRefs = carrier.parentRefs.flatMap((ref, index) => {
    const rivals = redirects.filter((other) => parentName(other, namespace) === parentName(ref, namespace));
    const listeners = listenersOf(ref, view);
    // A whole Gateway counts even while the redirect names a listener that it does not have.
    const overlaps = rivals.some((rival) =>
      listeners && (ref.sectionName ?? ref.port)
        ? listeners.some(({ name, port }) => mayShareListener({ sectionName: name, port }, rival))
        : isSameOrWider(ref, rival),
    );
    if (!overlaps) return ref;
    const secure =
      listeners?.filter(
        (listener) => listener.protocol === 'HTTPS' && hosts.some((host) => servesHost(listener, host)),
      ) ?? [];
    // A listener that is kept for the Gateway's own namespace would refuse the route, and make it look broken.
    const open = secure.filter((listener) => mayAdmit(listener, ref, namespace));
    if (secure.length > 0) {
      return (open.length > 0 ? open : secure).map(({ name }) => ({ ...ref, sectionName: name }));
    }
    const cause =
      "it takes in the redirect's listener, where Argo CD would be served over plain HTTP; name the HTTPS listener with sectionName";
    throw new Refusal([...AT, 'parentRefs', index], 'InvalidSpec', cause);
  });
  return { ...exposure, carrier: { ...carrier, parentRefs } };
}

/** Compares the references without the Gateway. One by name and one by port are assumed to mean different listeners. */
function isSameOrWider(ref: ParentRef, redirect: ParentRef): boolean {
  if (ref.sectionName) return ref.sectionName === redirect.sectionName;
  return !ref.port || ref.port === redirect.port;
}

function refuseLoop(ref: ParentRef, index: number, view: ClusterView): void {
  const isSpecific = Boolean(ref.sectionName ?? ref.port);
  if (isSpecific && !listenersOf(ref, view)?.some(({ protocol }) => protocol === 'HTTPS')) return;
  const cause =
    'the redirect would answer HTTPS requests too; name the HTTP listener with sectionName or port';
  throw new Refusal([...AT, 'httpRedirect', 'parentRefs', index], 'RedirectLoop', cause);
}
