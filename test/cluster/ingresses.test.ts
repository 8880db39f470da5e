import { describe, expect, test } from '@jest/globals';
import { OLD_ARGOCD_CRD } from '../fixtures/crds.ts';
import { ALL_INGRESSES, argocd, ownerReference, serverIngress } from '../fixtures/objects.ts';
import { useCluster } from '../support/cluster.ts';
import { SMALL_ARGOCD_CRD, withReal } from '../support/crds.ts';
import { eventually } from '../support/wait.ts';

const NGINX = 'nginx.ingress.kubernetes.io';
const CRDS = [
  ...withReal(SMALL_ARGOCD_CRD, 'argocd-v0.18.0.yaml').map((row) => ['v1beta1', ...row]),
  ...withReal(OLD_ARGOCD_CRD, 'argocd-v0.6.0.yaml').map((row) => ['v1alpha1', ...row]),
];

const ENDPOINTS = [
  ['argocd-server', (section) => ({ server: section })],
  ['argocd-grpc', (section) => ({ server: { grpc: section } })],
  ['argocd-applicationset-controller', (section) => ({ applicationSet: { webhookServer: section } })],
];

describe.each(CRDS)('an ArgoCD in %s of %s', (version, _label, crd) => {
  const cluster = useCluster([crd]);
  const create = (spec) => cluster.api.create(argocd(cluster.ns, spec, 'argocd', `argoproj.io/${version}`));

  test('a class that is added later reaches the Ingress in place, in one write', async () => {
    const operator = await cluster.start();
    const parent = await create(serverIngress());
    const before = await cluster.sees(cluster.ref('Ingress', 'argocd-server'));
    expect(before.spec.ingressClassName).toBeUndefined();
    const mark = await operator.quiet();

    await cluster.api.patch(parent, { spec: serverIngress({ ingressClassName: 'openshift-default' }) });
    await cluster.sees(before, {
      metadata: { uid: before.metadata.uid },
      spec: { ingressClassName: 'openshift-default' },
    });
    await cluster.seesEvents('Updated', [
      { message: 'Updated Ingress argocd-server: spec.ingressClassName from (unset) to "openshift-default"' },
    ]);
    expect(operator.writes(mark, '/ingresses')).toHaveLength(1);
  });

  test("the three Ingresses have upstream's defaults, and then nothing is written, after a restart either", async () => {
    const operator = await cluster.start();
    const parent = await create(ALL_INGRESSES);
    const nginx = { [`${NGINX}/force-ssl-redirect`]: 'true', [`${NGINX}/backend-protocol`]: 'HTTP' };
    const expected = [
      ['argocd-server', 'argocd', '/', 'argocd-server', 'http', true, nginx],
      [
        'argocd-grpc',
        'argocd-grpc',
        '/',
        'argocd-server',
        'https',
        true,
        { [`${NGINX}/backend-protocol`]: 'GRPC' },
      ],
      [
        'argocd-applicationset-controller',
        'argocd',
        '/api/webhook',
        'argocd-applicationset-controller',
        'webhook',
        false,
        nginx,
      ],
    ];
    for (const [name, host, path, service, port, hasTls, annotations] of expected) {
      const { metadata, spec } = await cluster.sees(cluster.ref('Ingress', name));
      const backend = { service: { name: service, port: { name: port } } };
      expect(spec).toEqual({
        rules: [{ host, http: { paths: [{ path, pathType: 'ImplementationSpecific', backend }] } }],
        tls: hasTls ? [{ hosts: [host], secretName: 'argocd-secret' }] : undefined,
      });
      expect(metadata.annotations).toEqual(annotations);
      expect(metadata.labels).toEqual({
        'app.kubernetes.io/name': name,
        'app.kubernetes.io/part-of': 'argocd',
        'app.kubernetes.io/managed-by': 'argocd',
      });
      expect(metadata.ownerReferences).toEqual([ownerReference(parent)]);
      expect(metadata.managedFields.map(({ manager }) => manager)).toEqual(['argocd-ingress-operator']);
    }
    await cluster.expectRest(operator);
    expect(await cluster.api.get(parent)).toMatchObject({ metadata: { generation: 1 } });
  });

  test.each(ENDPOINTS)('every field of %s is set, changed and removed', async (name, wrap) => {
    await cluster.start();
    const parent = await create(wrap({ ingress: { enabled: true } }));
    const original = await cluster.sees(cluster.ref('Ingress', name));
    const view = ({ metadata, spec }) => ({
      uid: metadata.uid,
      host: spec.rules[0].host,
      path: spec.rules[0].http.paths[0].path,
      ingressClassName: spec.ingressClassName,
      tls: spec.tls,
      annotations: metadata.annotations,
    });

    for (const word of ['one', 'two']) {
      const host = `${word}.example.com`;
      const fields = {
        path: `/${word}`,
        ingressClassName: word,
        tls: [{ hosts: [host], secretName: word }],
        annotations: { [word]: word },
      };
      await cluster.api.patch(parent, [
        { op: 'replace', path: '/spec', value: wrap({ host, ingress: { enabled: true, ...fields } }) },
      ]);
      await cluster.seesExactly(original, view, { uid: original.metadata.uid, host, ...fields });
    }

    await cluster.api.patch(parent, [
      { op: 'replace', path: '/spec', value: wrap({ ingress: { enabled: true } }) },
    ]);
    const annotations = name === 'argocd-server' ? undefined : original.metadata.annotations;
    await cluster.seesExactly(original, view, { ...view(original), annotations });

    await cluster.api.patch(parent, { spec: wrap({ ingress: { enabled: false } }) });
    await cluster.seesGone(original);
  });

  if (version === 'v1beta1') {
    test("the condition comes and goes with the Ingresses, beside upstream's own", async () => {
      const operator = await cluster.start();
      const parent = await create({});
      const upstream = {
        type: 'Reconciled',
        status: 'True',
        reason: 'Success',
        message: '',
        lastTransitionTime: '2026-01-01T00:00:00Z',
      };
      await cluster.api.patchStatus(parent, { conditions: [upstream] }, 'manager');
      await operator.quiet();
      expect(operator.writes()).toEqual([]);

      await cluster.api.patch(parent, { spec: serverIngress() });
      const ours = await cluster.seesCondition(parent, { status: 'True', reason: 'InSync' });
      const ready = await cluster.seesCondition(parent, { type: 'argocd-ingress.dev/Ready' });
      await cluster.seesExactly(parent, ({ status }) => status.conditions, [upstream, ours, ready]);

      await cluster.api.patchStatus(parent, { conditions: [upstream] }, 'manager');
      await cluster.seesCondition(parent, { status: 'True' });

      await cluster.api.patch(parent, { spec: serverIngress({ enabled: false }) });
      await cluster.seesExactly(parent, ({ status }) => status.conditions, [upstream]);
    });
  } else {
    test('a CRD that prunes conditions is noticed once, and Events tell what is wrong', async () => {
      const operator = await cluster.start();
      const parent = await create(serverIngress({ path: 'argocd' }));
      await cluster.seesEvents('InvalidSpec', [
        { type: 'Warning', message: expect.stringContaining('spec.server.ingress.path') },
      ]);
      await cluster.api.patch(parent, { spec: serverIngress({ path: '/' }) });
      await cluster.sees(cluster.ref('Ingress', 'argocd-server'));
      await operator.quiet();
      expect(operator.writes(0, '/status')).toEqual([]);
      await eventually(() =>
        expect(
          operator.logs().filter(({ message }) => message.includes('no status.conditions')),
        ).toHaveLength(1),
      );
    });
  }
});
