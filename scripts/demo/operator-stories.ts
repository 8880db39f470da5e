import { ingressClass, serverService } from '../../test/fixtures/objects.ts';
import { ref } from '../../test/support/api.ts';

const ARGOCD = `apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata: {name: argocd}
spec:
  server: {host: cd.example.com, insecure: true, ingress: {enabled: true}}
`;

const EXPOSURE = `apiVersion: argocd-ingress.dev/v1alpha1
kind: ArgoCDExposure
metadata: {name: public}
spec:
  argocd: argocd
  gateway: {parentRefs: [{name: edge}]}
`;

const merge = (patch) => ['--type=merge', '-p', JSON.stringify(patch)];

export async function classStory(stage) {
  const ingress = ref('Ingress', 'default', 'argocd-server');
  await stage.prepare(serverService('default'), ingressClass('openshift-default'));
  stage.heading('A class that is added later reaches the Ingress');
  await stage.kubectl(['apply', '-f', '-'], ARGOCD);
  await stage.until(ingress, (live) => Object.keys(live.spec).sort(), ['rules', 'tls']);
  await stage.kubectl(['get', 'ingress']);
  const { uid } = (await stage.plane.api.get(ingress)).metadata;

  stage.say('The ArgoCD gets a class, and the same Ingress follows.');
  await stage.kubectl([
    'patch',
    'argocd',
    'argocd',
    ...merge({ spec: { server: { ingress: { ingressClassName: 'openshift-default' } } } }),
  ]);
  await stage.until(ingress, (live) => [live.metadata.uid, live.spec.ingressClassName], [
    uid,
    'openshift-default',
  ]);
  await stage.kubectl(['get', 'ingress']);

  stage.say(
    'Someone changes the class and adds an annotation. The class is restored, and the annotation is kept.',
  );
  await stage.kubectl([
    'patch',
    'ingress',
    'argocd-server',
    ...merge({ metadata: { annotations: { note: 'mine' } }, spec: { ingressClassName: 'nginx' } }),
  ]);
  await stage.until(ingress, (live) => [live.metadata.annotations.note, live.spec.ingressClassName], [
    'mine',
    'openshift-default',
  ]);
  await stage.kubectl(['get', 'ingress']);
}

export async function gatewayStory(stage) {
  const route = ref('HTTPRoute', 'default', 'public');
  const weight = (live) => live.spec.rules[0].backendRefs[0].weight;
  stage.heading('The same instance through Gateway API, beside its Ingress');
  await stage.kubectl(['apply', '-f', '-'], EXPOSURE);
  await stage.until(
    ref('ArgoCDExposure', 'default', 'public'),
    (live) => live.status.url,
    'https://cd.example.com',
  );
  stage.say('The Gateway does not exist yet, and Ready says so.');
  await stage.kubectl(['get', 'argocdexposure']);

  stage.say("Someone takes the backend's traffic away.");
  const patch = [{ op: 'replace', path: '/spec/rules/0/backendRefs/0/weight', value: 0 }];
  await stage.kubectl(['patch', 'httproute', 'public', '--type=json', '-p', JSON.stringify(patch)]);
  await stage.until(route, weight, 1);

  stage.say('One edit to the ArgoCD moves both the Ingress and the route.');
  await stage.kubectl([
    'patch',
    'argocd',
    'argocd',
    ...merge({ spec: { server: { host: 'gitops.example.com' } } }),
  ]);
  await stage.until(route, (live) => live.spec.hostnames, ['gitops.example.com']);
}
