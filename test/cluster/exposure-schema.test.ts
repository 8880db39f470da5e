import { expect, test } from '@jest/globals';
import { exposureSpec } from '../../src/api/argocd-exposure.ts';
import { exposure } from '../fixtures/objects.ts';
import { useCluster } from '../support/cluster.ts';
import { EXPOSURE_CRD } from '../support/crds.ts';
import { eventually } from '../support/wait.ts';

const cluster = useCluster([EXPOSURE_CRD]);
const parentRefs = [{ name: 'edge' }];
const gateway = (more = {}) => ({ argocd: 'cd', gateway: { parentRefs, ...more } });
const ingress = { argocd: 'cd', ingress: {} };
const service = { name: 'cd', port: 80, tls: false };
const passthrough = { termination: 'passthrough' };

async function dryRun(spec) {
  const object = exposure(cluster.ns, spec);
  return cluster.api.send(
    'POST',
    `${await cluster.api.collectionPath(object)}?dryRun=All&fieldValidation=Strict`,
    object,
  );
}

test.each([
  ingress,
  gateway(),
  gateway({
    passthrough: false,
    timeouts: { request: '1h30m' },
    backendTLS: { hostname: 'cd', wellKnownCACertificates: 'System' },
  }),
  { ...gateway({ passthrough: true }), endpoint: 'grpc', path: '/' },
  { service: { name: 'cd' }, route: {}, grpc: true, provider: 'none', backendService: { type: 'NodePort' } },
  gateway({
    timeouts: { request: '0s', backendRequest: '1m' },
    filters: [{ type: 'CORS', cors: { allowOrigins: ['*'] } }],
  }),
  {
    service,
    hosts: ['*.example.com', 'cd'],
    labels: { 'example.com/a': '' },
    annotations: { a: 'any text' },
    ingress: { tls: [{}] },
  },
])('%j is accepted with and without a cluster, and stored with no default added', async (spec) => {
  expect((await dryRun(spec)).spec).toEqual(spec);
  expect(exposureSpec.parse(spec)).toEqual(spec);
});

test.each([
  [{ ingress: {} }, 'exactly one of argocd, service'],
  [{ ...ingress, service, hosts: ['cd'] }, 'exactly one of argocd, service'],
  [{ argocd: 'cd' }, 'exactly one of gateway, ingress, route'],
  [{ ...ingress, route: {} }, 'exactly one of gateway, ingress, route'],
  [{ service, ingress: {} }, 'set hosts'],
  [gateway({ timeouts: { request: '1m', backendRequest: '61s' } }), 'cannot be longer than request'],
  [gateway({ filters: [{ type: 'ExtensionRef' }] }), 'named after type'],
  [gateway({ passthrough: true, filters: [] }), 'nor filters'],
  [{ ...gateway({ passthrough: true }), extraPaths: ['/a'] }, 'cannot have a path'],
  [{ ...ingress, endpoint: 'webhook', grpc: true }, 'and to no other'],
  [{ ...ingress, endpoint: 'grpc', extraPaths: ['/a'] }, 'cannot have extraPaths'],
  [{ ...ingress, provider: 'other' }, 'provider'],
  [{ ...ingress, argocd: 'other/cd' }, 'argocd'],
  [{ ...ingress, endpoint: 'ui' }, 'endpoint'],
  [{ ...ingress, hosts: ['https://cd.example.com'] }, 'hosts'],
  [{ ...ingress, hosts: ['127.0.0.1'] }, 'not an IP address'],
  [{ ...ingress, hosts: ['cd', 'cd'] }, 'must not repeat'],
  [{ ...ingress, path: 'cd' }, 'path'],
  [{ ...ingress, host: 'cd' }, 'host'],
  [{ ...ingress, labels: { 'a b': 'c' } }, 'labels'],
  [{ ...ingress, labels: { 'app.kubernetes.io/part-of': 'x' } }, 'which the operator sets'],
  [{ ...ingress, annotations: { 'argocd-ingress.dev/paused': 'true' } }, 'paused'],
  [gateway({ parentRefs: [] }), 'parentRefs'],
  [gateway({ timeouts: { request: '5' } }), 'request'],
  [gateway({ passthrough: true, timeouts: {} }), 'leaves the traffic encrypted'],
  [gateway({ backendTLS: { hostname: 'cd' } }), 'exactly one of caCertificateRefs'],
  [{ ...gateway(), endpoint: 'grpc', path: '/cd' }, 'a GRPCRoute has no path'],
  [{ ...gateway({ passthrough: true }), endpoint: 'webhook' }, 'exposes every path'],
  [{ argocd: 'cd', route: passthrough, path: '/cd' }, 'exposes every path'],
  [
    { argocd: 'cd', route: { ...passthrough, externalCertificate: { name: 'cd' } } },
    'cannot have a certificate',
  ],
])('%j is refused by both, over "%s"', async (spec, cause) => {
  await expect(dryRun(spec)).rejects.toThrow(cause);
  expect(JSON.stringify(exposureSpec.safeParse(spec).error?.issues)).toContain(cause);
});

test('kubectl explain describes every field', async () => {
  const undescribed = (schema, path) =>
    Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([name, field]) => [
      ...(field.description ? [] : [`${path}.${name}`]),
      ...undescribed(field, `${path}.${name}`),
    ]);
  const crd = await cluster.api.send(
    'GET',
    '/apis/apiextensions.k8s.io/v1/customresourcedefinitions/argocdexposures.argocd-ingress.dev',
  );
  const { spec, status } = crd.spec.versions[0].schema.openAPIV3Schema.properties;
  expect([...undescribed(spec, 'spec'), ...undescribed(status, 'status')]).toEqual([]);
  await eventually(async () =>
    expect((await cluster.plane.kubectl(['explain', 'argocdexposure.spec.gateway'])).stdout).toContain(
      'Use a TLSRoute',
    ),
  );
});
