import { describe, expect, test } from '@jest/globals';
import { GATEWAY_CRDS, ROUTE_CRD } from '../fixtures/crds.ts';
import { argocd, exposure, ingressClass, ownerReference, serverService } from '../fixtures/objects.ts';
import { ref } from '../support/api.ts';
import { useCluster } from '../support/cluster.ts';
import { EXPOSURE_CRD, installCrds, SMALL_ARGOCD_CRD, withReal } from '../support/crds.ts';
import { expose, saying } from '../support/exposing.ts';
import { eventually } from '../support/wait.ts';

const parentRefs = [{ name: 'edge', namespace: 'infra', sectionName: 'https' }];
const backendTLS = { hostname: 'argocd', caCertificateRefs: [{ name: 'argocd-ca' }] };
const httpRedirect = { parentRefs: [{ name: 'edge', namespace: 'infra', sectionName: 'http' }] };
const spec = (live) => live?.spec;

describe.each(withReal(GATEWAY_CRDS, 'gateway-api-v1.4.0', 'gateway-api-v1.6.1'))(
  'Gateway API, with %s',
  (label, crds) => {
    const cluster = useCluster([SMALL_ARGOCD_CRD, EXPOSURE_CRD, crds]);
    const route = (name = 'public') => cluster.ref('HTTPRoute', name);

    test('every kind of route is stored as rendered, and causes no write at rest or after a restart', async () => {
      const gateway = { parentRefs, httpRedirect, timeouts: { request: '5m' } };
      const { operator, parent } = await expose(cluster, {
        gateway,
        labels: { shard: 'a' },
        annotations: { note: 'x' },
      });
      await cluster.api.create(argocd(cluster.ns, {}, 'secure'));
      const others = {
        grpc: { argocd: 'argocd', endpoint: 'grpc', hosts: ['grpc.example.com'], gateway: { parentRefs } },
        hook: { argocd: 'argocd', endpoint: 'webhook', hosts: ['hook.example.com'], gateway: { parentRefs } },
        sets: { argocd: 'argocd', endpoint: 'applicationSetWebhook', gateway: { parentRefs } },
        secure: { argocd: 'secure', gateway: { parentRefs, backendTLS } },
      };
      for (const [name, fields] of Object.entries(others)) {
        await cluster.seesCondition(await cluster.api.create(exposure(cluster.ns, fields, name)), {
          status: 'True',
        });
      }

      const to = (name, port) => [{ group: '', kind: 'Service', name, port, weight: 1 }];
      const main = await cluster.sees(route(), {
        metadata: {
          labels: { shard: 'a' },
          annotations: { note: 'x' },
          ownerReferences: [ownerReference(parent)],
        },
      });
      expect(main.spec).toEqual({
        parentRefs: [{ group: 'gateway.networking.k8s.io', kind: 'Gateway', ...parentRefs[0] }],
        hostnames: ['cd.example.com'],
        rules: [
          {
            matches: [{ path: { type: 'PathPrefix', value: '/' } }],
            backendRefs: to('argocd-server', 80),
            timeouts: { request: '5m' },
          },
        ],
      });
      await cluster.sees(route('public-redirect'), {
        spec: {
          parentRefs: httpRedirect.parentRefs,
          rules: [{ filters: [{ requestRedirect: { scheme: 'https' } }] }],
        },
      });
      await cluster.sees(route('hook'), {
        spec: { rules: [{ matches: [{ path: { type: 'Exact', value: '/api/webhook' } }] }] },
      });
      await cluster.sees(route('sets'), {
        spec: { rules: [{ backendRefs: to('argocd-applicationset-controller', 7000) }] },
      });
      await cluster.seesExactly(cluster.ref('GRPCRoute', 'grpc'), (live) => live.spec.rules, [
        { backendRefs: to('grpc-h2c', 80) },
      ]);
      await cluster.sees(cluster.ref('Service', 'grpc-h2c'), {
        spec: {
          selector: { 'app.kubernetes.io/name': 'argocd-server' },
          ports: [{ appProtocol: 'kubernetes.io/h2c', targetPort: 8080 }],
        },
      });
      await cluster.sees(route('secure'), { spec: { rules: [{ backendRefs: to('secure-server', 443) }] } });
      await cluster.sees(cluster.ref('BackendTLSPolicy', 'secure'), {
        spec: { targetRefs: [{ name: 'secure-server', sectionName: 'https' }], validation: backendTLS },
      });
      await cluster.expectRest(operator);
      expect(operator.writes().filter((write) => /^PATCH.*(routes|services|policies)\//.test(write))).toEqual(
        [],
      );
    });

    test('passthrough is a TLSRoute, where the cluster has that kind', async () => {
      const { operator, parent } = await expose(cluster, { gateway: { parentRefs, passthrough: true } }, {});
      if (label.includes('v1.4.0')) {
        await cluster.seesCondition(parent, saying('ApiNotInstalled', 'tlsroutes'));
        return;
      }
      await cluster.sees(cluster.ref('TLSRoute', 'public'), {
        spec: { hostnames: ['cd.example.com'], rules: [{ backendRefs: [{ port: 443 }] }] },
      });
      await cluster.expectRest(operator);
    });

    test('tampering inside the lists is repaired, and a field that the exposure drops is removed', async () => {
      const { parent } = await expose(cluster, { gateway: { parentRefs } });
      const original = await cluster.sees(route());
      const header = {
        type: 'RequestHeaderModifier',
        requestHeaderModifier: { add: [{ name: 'x', value: 'y' }] },
      };
      for (const tampering of [
        { op: 'replace', path: '/spec/rules/0/backendRefs/0/weight', value: 0 },
        { op: 'add', path: '/spec/rules/0/filters', value: [header] },
        { op: 'add', path: '/spec/rules/0/backendRefs/0/filters', value: [header] },
        { op: 'add', path: '/spec/rules/0/matches/0/method', value: 'GET' },
        { op: 'add', path: '/spec/parentRefs/-', value: { name: 'other' } },
      ]) {
        await cluster.api.patch(original, [tampering]);
        await cluster.seesExactly(original, spec, original.spec);
      }

      const more = {
        parentRefs: [{ ...parentRefs[0], port: 443 }],
        timeouts: { request: '1m', backendRequest: '30s' },
      };
      await cluster.api.patch(parent, { spec: { gateway: more } });
      await cluster.sees(original, { spec: { rules: [{ timeouts: more.timeouts }] } });
      await cluster.api.patch(parent, { spec: { gateway: { parentRefs, timeouts: null } } });
      await cluster.seesExactly(original, spec, original.spec);
    });

    test('a default that a CRD upgrade adds inside a list causes no write, and no loop after an edit by hand', async () => {
      const { operator, parent } = await expose(cluster, { gateway: { parentRefs } });
      await cluster.seesCondition(parent, { status: 'True' });
      const mark = await operator.quiet();
      const crd = await cluster.api.get(
        ref('CustomResourceDefinition', undefined, 'httproutes.gateway.networking.k8s.io'),
      );
      for (const { schema } of crd.spec.versions) {
        schema.openAPIV3Schema.properties.spec.properties.rules.items.properties.novelty = {
          type: 'string',
          default: 'new',
        };
      }
      await installCrds(cluster.api, crd);
      await cluster.sees(route(), { spec: { rules: [{ novelty: 'new' }] } });
      const next = await cluster.expectRest(operator);
      expect(operator.writes(mark)).toEqual([]);

      await cluster.api.patch(route(), [
        { op: 'replace', path: '/spec/rules/0/backendRefs/0/weight', value: 5 },
      ]);
      await cluster.sees(route(), { spec: { rules: [{ backendRefs: [{ weight: 1 }] }] } });
      await cluster.expectRest(next);
      expect(next.writes(0, '/httproutes')).toHaveLength(1);
    });

    test("Ready is the gateway's answer about the current route, with its reason", async () => {
      const { parent } = await expose(cluster, { gateway: { parentRefs } });
      await cluster.seesCondition(parent, { type: 'Ready', status: 'Unknown', reason: 'Pending' });
      const answer = (accepted, resolved) => {
        const condition = ([type, [status, reason]]) => ({
          type,
          status,
          reason,
          message: 'said so',
          observedGeneration: 1,
          lastTransitionTime: '2026-01-01T00:00:00Z',
        });
        const conditions = Object.entries({ Accepted: accepted, ResolvedRefs: resolved }).map(condition);
        return cluster.api.patchStatus(route(), {
          parents: [{ parentRef: parentRefs[0], controllerName: 'example.com/gateway', conditions }],
        });
      };
      await answer(['False', 'NotAllowedByListeners'], ['True', 'ResolvedRefs']);
      await cluster.seesCondition(
        parent,
        saying('NotAllowedByListeners', 'said so', { type: 'Ready', status: 'False' }),
      );
      await answer(['True', 'Accepted'], ['False', 'BackendNotFound']);
      await cluster.seesCondition(parent, { type: 'Ready', status: 'False', reason: 'BackendNotFound' });
      await answer(['True', 'Accepted'], ['True', 'ResolvedRefs']);
      const wait = await cluster.plane.kubectl([
        'wait',
        '-n',
        cluster.ns,
        '--for=condition=Ready',
        'argocdexposure/public',
      ]);
      expect(wait.code).toBe(0);
      const table = await cluster.plane.kubectl(['get', '-n', cluster.ns, 'argocdexposures']);
      expect(table.stdout).toMatch(
        /ENDPOINT +URL +READY +REASON.*\npublic +server +https:\/\/cd.example.com +True +Accepted/,
      );

      await cluster.api.patch(parent, { spec: { hosts: ['new.example.com'] } });
      await cluster.seesCondition(parent, { type: 'Ready', status: 'Unknown' });
      await cluster.sees(parent, { status: { observedGeneration: 2, url: 'https://new.example.com' } });
    });
  },
);

describe.each(withReal(ROUTE_CRD, 'openshift-route.yaml'))('OpenShift Routes, with %s', (_label, crd) => {
  const cluster = useCluster([SMALL_ARGOCD_CRD, EXPOSURE_CRD, crd]);
  const route = () => cluster.ref('Route', 'public');

  test("termination follows the server's mode, and injected certificates are kept and never shown", async () => {
    const settings = { destinationCACertificate: 'PEM', externalCertificate: { name: 'cd-tls' } };
    const { operator, instance, parent } = await expose(cluster, { route: settings }, {});
    await cluster.sees(route(), {
      spec: {
        host: 'cd.example.com',
        port: { targetPort: 'https' },
        tls: { termination: 'reencrypt', ...settings },
      },
    });
    await cluster.api.patch(parent, { spec: { route: { externalCertificate: null } } });
    await cluster.seesExactly(route(), (live) => live.spec.tls.externalCertificate, undefined);

    const injected = { certificate: 'CERTIFICATE', key: 'PRIVATE-KEY' };
    await cluster.api.patch(route(), { spec: { tls: injected } }, 'cert-utils-operator');
    await cluster.api.patch(instance, { spec: { server: { insecure: true } } });
    await cluster.seesExactly(route(), (live) => live.spec.tls, {
      termination: 'edge',
      insecureEdgeTerminationPolicy: 'Redirect',
      ...injected,
    });
    await cluster.expectRest(operator);
    expect(
      operator.process.output() + JSON.stringify(await cluster.api.list(ref('Event', cluster.ns))),
    ).not.toContain('PRIVATE-KEY');
  });

  test('a change of wildcard policy is refused, the Route stays, and its other fields still converge', async () => {
    const { parent } = await expose(cluster, { route: {} });
    const { metadata } = await cluster.sees(route());
    await cluster.api.patch(parent, { spec: { path: '/cd', route: { wildcardPolicy: 'Subdomain' } } });
    await cluster.seesCondition(
      parent,
      saying('ImmutableField', 'spec.wildcardPolicy is immutable', { status: 'False' }),
    );
    await cluster.sees(route(), {
      metadata: { uid: metadata.uid },
      spec: { path: '/cd', wildcardPolicy: 'None' },
    });
  });

  test("each host gets a Route, and Ready is the router's answer", async () => {
    const { parent } = await expose(cluster, { route: {}, hosts: ['a.example.com', 'b.example.com'] });
    const hosts = async () =>
      (await cluster.api.list(ref('Route', cluster.ns))).map((live) => live.spec.host);
    await eventually(async () => expect(await hosts()).toEqual(['a.example.com', 'b.example.com']));
    await cluster.api.patch(parent, { spec: { hosts: ['a.example.com'] } });
    await eventually(async () => expect(await hosts()).toEqual(['a.example.com']));

    const answer = (condition) => {
      const entry = {
        host: 'a.example.com',
        routerName: 'default',
        routerCanonicalHostname: 'router.example.com',
      };
      return cluster.api.patchStatus(route(), {
        ingress: [{ ...entry, conditions: [{ type: 'Admitted', ...condition }] }],
      });
    };
    await answer({ status: 'False', reason: 'HostAlreadyClaimed' });
    await cluster.seesCondition(parent, { type: 'Ready', status: 'False', reason: 'HostAlreadyClaimed' });
    await answer({ status: 'True' });
    await cluster.seesCondition(parent, { type: 'Ready', status: 'True', reason: 'Admitted' });
    await cluster.sees(parent, { status: { address: 'router.example.com' } });
  });
});

describe('an ArgoCDExposure', () => {
  const cluster = useCluster([SMALL_ARGOCD_CRD, EXPOSURE_CRD, GATEWAY_CRDS]);
  const ingress = () => cluster.ref('Ingress', 'public');

  test('as an Ingress has several hosts, each form of TLS, and no annotation that was not asked for', async () => {
    const hosts = ['a.example.com', 'b.example.com'];
    await cluster.api.create(ingressClass('edge'));
    const { parent } = await expose(cluster, {
      hosts,
      ingress: { className: 'edge', tls: [{ secretName: 'cd' }] },
    });
    const live = await cluster.sees(ingress(), {
      spec: {
        ingressClassName: 'edge',
        rules: hosts.map((host) => ({ host, http: { paths: [{ pathType: 'Prefix' }] } })),
      },
    });
    expect([live.metadata.annotations, live.spec.tls]).toEqual([undefined, [{ hosts, secretName: 'cd' }]]);
    await cluster.api.patch(parent, { spec: { ingress: { tls: [{}] } } });
    await cluster.seesExactly(live, ({ spec }) => spec.tls, [{ hosts }]);
    await cluster.api.patch(parent, { spec: { ingress: { tls: null } } });
    await cluster.seesExactly(live, ({ spec }) => spec.tls, undefined);

    await cluster.api.patchStatus(live, { loadBalancer: { ingress: [{ hostname: 'lb.example.com' }] } });
    await cluster.seesCondition(parent, { type: 'Ready', status: 'True' });
    await cluster.sees(parent, { status: { url: 'http://a.example.com', address: 'lb.example.com' } });
  });

  test("follows an edit to the ArgoCD's host and root path", async () => {
    const { instance } = await expose(cluster, { endpoint: 'webhook', gateway: { parentRefs } });
    await cluster.api.patch(instance, {
      spec: { server: { host: 'new.example.com', extraCommandArgs: ['--rootpath', '/cd'] } },
    });
    await cluster.sees(cluster.ref('HTTPRoute', 'public'), {
      spec: {
        hostnames: ['new.example.com'],
        rules: [{ matches: [{ path: { value: '/cd/api/webhook' } }] }],
      },
    });
  });

  test('of a named Service gets its gRPC copy once that Service exists', async () => {
    await cluster.start();
    const service = { name: 'helm-server', port: 80, tls: false };
    const parent = await cluster.api.create(
      exposure(cluster.ns, {
        service,
        endpoint: 'grpc',
        hosts: ['grpc.example.com'],
        gateway: { parentRefs },
      }),
    );
    await cluster.seesCondition(parent, saying('ServiceNotFound', 'helm-server'));
    await cluster.api.create(serverService(cluster.ns, 'helm-server'));
    await cluster.sees(cluster.ref('Service', 'public-h2c'), {
      spec: { selector: { 'app.kubernetes.io/name': 'helm-server' } },
    });
  });

  test('never gets a plain-HTTP route to a TLS server, and keeps a route that worked', async () => {
    const { instance, parent } = await expose(cluster, { gateway: { parentRefs } }, {});
    const { message } = await cluster.seesCondition(parent, {
      type: 'Ready',
      status: 'False',
      reason: 'RedirectLoop',
    });
    expect(message).toMatch(/insecure.*backendTLS.*passthrough/);
    expect(await cluster.api.list(ref('HTTPRoute', cluster.ns))).toEqual([]);

    await cluster.api.patch(instance, { spec: { server: { extraCommandArgs: ['--insecure'] } } });
    const route = await cluster.sees(cluster.ref('HTTPRoute', 'public'));
    await cluster.api.delete(instance);
    await cluster.seesCondition(parent, saying('ArgoCDNotFound', 'spec.argocd'));
    expect(await cluster.api.get(route)).toEqual(route);
  });

  test("whose name is held by another exposure's child gets it once that child is gone", async () => {
    const { parent } = await expose(cluster, { gateway: { parentRefs, httpRedirect } });
    await cluster.sees(cluster.ref('HTTPRoute', 'public-redirect'));
    const fields = { argocd: 'argocd', hosts: ['other.example.com'], gateway: { parentRefs } };
    const second = await cluster.api.create(exposure(cluster.ns, fields, 'public-redirect'));
    await cluster.seesCondition(second, saying('NameTaken', 'ArgoCDExposure public'));
    await cluster.api.patch(parent, { spec: { gateway: { httpRedirect: null } } });
    await cluster.seesCondition(second, { status: 'True' });
  });

  test("named like one of upstream's children is refused", async () => {
    const { parent } = await expose(cluster, { ingress: {} }, {}, 'argocd-grpc');
    await cluster.seesCondition(parent, saying('ReservedName', 'another name'));
    expect(await cluster.api.list(ref('Ingress', cluster.ns))).toEqual([]);
  });

  test('says which Service and IngressClass are missing, until they are there', async () => {
    await cluster.start();
    const fields = {
      service: { name: 'cd', port: 80, tls: false },
      hosts: ['cd.example.com'],
      ingress: { className: 'late' },
    };
    const parent = await cluster.api.create(exposure(cluster.ns, fields));
    await cluster.seesCondition(
      parent,
      saying('ServiceNotFound', 'Service cd', { type: 'Ready', status: 'False' }),
    );
    await cluster.api.create(serverService(cluster.ns, 'cd'));
    await cluster.seesCondition(parent, saying('IngressClassNotFound', 'late', { type: 'Ready' }));
    await cluster.api.create(ingressClass('late'));
    await cluster.seesCondition(parent, { reason: 'InSync', message: 'Every child is in sync.' });
    await cluster.seesEvents('ServiceNotFound', [{ type: 'Warning', count: 1 }]);
  });
});
