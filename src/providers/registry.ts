import { CLASS_ANNOTATION, DEFAULT_CLASS_ANNOTATION } from '../api/names.ts';
import { GATEWAY_CLASS, INGRESS_CLASS } from '../api/resources.ts';
import { gatewayOf } from '../exposure/listeners.ts';
import type { Exposure } from '../exposure/model.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { textAt } from '../object/path.ts';
import type { KubeObject, StringMap } from '../object/types.ts';
import { generic } from './generic.ts';
import type { IngressBehaviour, Provider } from './provider.ts';

export const PROVIDERS: Provider[] = [generic];

/** The user's choice, or else the one for the controller of the exposure's class. */
export function providerOf(exposure: Exposure, view: ClusterView): Provider {
  const { carrier } = exposure;
  const name = exposure.provider ?? (carrier.kind === 'route' ? 'openshift' : undefined);
  if (name) return PROVIDERS.find((provider) => provider.name === name) ?? generic;
  if (carrier.kind === 'gateway') {
    const providers = new Set(carrier.parentRefs.map((ref) => providerOfGateway(gatewayOf(ref, view), view)));
    const [first = generic] = providers;
    return providers.size === 1 ? first : generic;
  }
  const className = ingressClassOf(
    carrier.kind === 'ingress' ? carrier.className : undefined,
    exposure.annotations,
    view,
  );
  return recognise(className, textAt(view.find(INGRESS_CLASS, className ?? ''), ['spec', 'controller']));
}

export function providerOfGateway(gateway: KubeObject | undefined, view: ClusterView): Provider {
  const className = textAt(gateway, ['spec', 'gatewayClassName']);
  if (!className) return generic;
  return recognise(className, textAt(view.find(GATEWAY_CLASS, className), ['spec', 'controllerName']));
}

/** The class that an Ingress with this field and these annotations belongs to. */
export function ingressClassOf(
  className: string | undefined,
  annotations: StringMap | undefined,
  view: ClusterView,
): string | undefined {
  return className ?? annotations?.[CLASS_ANNOTATION] ?? defaultIngressClasses(view)[0];
}

/** Newest first, which is the one that the API server fills in. */
export function defaultIngressClasses(view: ClusterView): string[] {
  const age = ({ metadata }: KubeObject): string => metadata.creationTimestamp ?? '';
  return view
    .list(INGRESS_CLASS)
    .filter(({ metadata }) => metadata.annotations?.[DEFAULT_CLASS_ANNOTATION] === 'true')
    .sort((one, other) => Number(age(one) < age(other)) - Number(age(one) > age(other)))
    .map(({ metadata }) => metadata.name);
}

/** What the annotations ask of whichever controller reads them. */
export function readIngress(annotations: StringMap = {}): IngressBehaviour {
  const findings = PROVIDERS.flatMap((provider) => Object.entries(provider.readIngress?.(annotations) ?? {}));
  return Object.fromEntries(findings.filter(([, value]) => value));
}

export function isServiceAnnotationRead(key: string): boolean {
  return PROVIDERS.some(({ serviceAnnotations }) => serviceAnnotations?.test(key));
}

function recognise(className: string | undefined, controller: string | undefined): Provider {
  const fits = ({ controllers, classNames = [] }: Provider): boolean =>
    controller ? controllers.includes(controller) : classNames.includes(className ?? '');
  return PROVIDERS.find(fits) ?? generic;
}
