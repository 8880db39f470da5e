import type { ParentRef } from '../api/argocd-exposure.ts';
import { CLASS_ANNOTATION, DEFAULT_CLASS_ANNOTATION } from '../api/names.ts';
import { GATEWAY_CLASS, INGRESS_CLASS } from '../api/resources.ts';
import { gatewayOf, type Listener } from '../exposure/listeners.ts';
import { carrierAnnotations, type Exposure } from '../exposure/model.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { textAt } from '../object/path.ts';
import type { KubeObject, StringMap } from '../object/types.ts';
import { meaningIn } from './annotations.ts';
import { aws } from './aws.ts';
import { generic } from './generic.ts';
import { gke } from './gke.ts';
import { ingressNginx } from './ingress-nginx.ts';
import { openshift } from './openshift.ts';
import { OTHER_CONTROLLERS } from './other-controllers.ts';
import type { Controller, IngressBehaviour, Provider } from './provider.ts';
import { traefik } from './traefik.ts';

/** In `readIngress` a later provider wins. Traefik is first, since it can only say that a Middleware may rewrite. */
const PROVIDERS: Provider[] = [traefik, ingressNginx, openshift, aws, gke];

export const CONTROLLERS: Controller[] = [...PROVIDERS, ...OTHER_CONTROLLERS];

/** The provider that decorates an exposure: the user's choice, or else that of its controller. */
export function providerOf(exposure: Exposure, view: ClusterView): Provider {
  return providerNamed(exposure.provider ?? controllerOf(exposure, view)?.name);
}

/** The provider that validates an exposure. `spec.provider` changes what is written, not which controller serves it. */
export function validatorOf(exposure: Exposure, view: ClusterView): Provider {
  return providerNamed(controllerOf(exposure, view)?.name);
}

export function providerOfIngress(
  className: string | undefined,
  annotations: StringMap | undefined,
  view: ClusterView,
): Provider {
  return providerNamed(controllerOfIngress(ingressClassOf(className, annotations, view), view)?.name);
}

/** The port at which users reach a listener of the Gateway that `ref` names. */
export function publicPortOf(listener: Listener, ref: ParentRef, view: ClusterView): number {
  const provider = providerNamed(controllerOfGateway(gatewayOf(ref, view), view)?.name);
  return provider.publicPort?.(listener) ?? listener.port;
}

/** What will really serve an exposure, if that is known. A class that can be seen outranks `provider`. */
export function controllerOf(exposure: Exposure, view: ClusterView): Controller | undefined {
  const { carrier } = exposure;
  if (carrier.kind === 'route') return openshift;
  const stated = PROVIDERS.find(({ name }) => name === exposure.provider);
  if (carrier.kind === 'gateway') {
    const [first, ...others] = carrier.parentRefs.map((ref) =>
      controllerOfGateway(gatewayOf(ref, view), view),
    );
    return (others.every((other) => other === first) ? first : undefined) ?? stated;
  }
  return controllerOfIngress(
    ingressClassOf(carrier.className, carrierAnnotations(exposure), view),
    view,
    stated,
  );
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

export const ANNOTATION_RULES = CONTROLLERS.flatMap(({ annotationRules = [] }) => annotationRules);

const PASSTHROUGH_RULES = ANNOTATION_RULES.filter(({ meaning }) => meaning === 'passthrough');

/** What the annotations ask of whichever controller reads them. With `passthrough`, paths are not applied. */
export function readIngress(annotations: StringMap = {}): IngressBehaviour & { passthrough?: boolean } {
  const passthrough = Object.entries(annotations).some(([key, value]) =>
    meaningIn(PASSTHROUGH_RULES, key, value),
  );
  const findings = CONTROLLERS.flatMap((it) => Object.entries(it.readIngress?.(annotations) ?? {}));
  return {
    ...Object.fromEntries(findings.filter(([, value]) => value)),
    ...(passthrough && { passthrough }),
  };
}

export function isServiceAnnotationRead(key: string): boolean {
  return [generic, ...PROVIDERS].some(({ serviceAnnotations }) => serviceAnnotations?.test(key));
}

/** `stated` is the user's `spec.provider`, which counts where the class does not tell. */
export function controllerOfIngress(
  className: string | undefined,
  view: ClusterView,
  stated?: Controller,
): Controller | undefined {
  const nameIn = (ingressClass: KubeObject | undefined): string =>
    textAt(ingressClass, ['spec', 'controller']) ?? '';
  if (className === undefined) {
    const installed = view.list(INGRESS_CLASS).map((ingressClass) => withController(nameIn(ingressClass)));
    return installed.find((controller) => controller?.servesClassless) ?? stated;
  }
  const controller = nameIn(view.find(INGRESS_CLASS, className));
  return controller ? (withController(controller) ?? stated) : (stated ?? withClassName(className));
}

function controllerOfGateway(gateway: KubeObject | undefined, view: ClusterView): Controller | undefined {
  const className = textAt(gateway, ['spec', 'gatewayClassName']);
  if (!className) return undefined;
  const controller = textAt(view.find(GATEWAY_CLASS, className), ['spec', 'controllerName']);
  return controller ? withController(controller) : withClassName(className);
}

function withController(name: string): Controller | undefined {
  return CONTROLLERS.find(({ controllers }) => controllers.includes(name));
}

function withClassName(name: string): Controller | undefined {
  return CONTROLLERS.find(({ classNames }) => classNames?.includes(name));
}

function providerNamed(wanted: string | undefined): Provider {
  return PROVIDERS.find(({ name }) => name === wanted) ?? generic;
}
