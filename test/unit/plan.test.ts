import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { evaluate } from '../../src/evaluate/evaluate.ts';
import { derivedName } from '../../src/exposure/child-names.ts';
import { viewOfObjects } from '../../src/instance/cluster-view.ts';
import { planChild } from '../../src/plan/plan.ts';
import { argocdSpecs, exposureSpecs } from '../fixtures/arbitraries.ts';
import { ALL_INGRESSES, argocd, exposure, ingressTo, serverService } from '../fixtures/objects.ts';
import { merged, stored, withUid } from '../fixtures/stored.ts';

const INSTANCES = [argocd('ns', { server: { insecure: true } }, 'plain'), argocd('ns', {}, 'secure')];

function childrenOf(parent, others = INSTANCES) {
  return evaluate(parent, viewOfObjects(others)('ns')).intents.flatMap(({ children = [] }) => children);
}

test.each([
  ['ArgoCD', argocdSpecs.map((spec) => withUid(argocd('ns', spec)))],
  ['ArgoCDExposure', exposureSpecs.map((spec) => withUid(exposure('ns', spec)))],
])(
  'from any %s to any other, one patch gives exactly the new child, and none is planned if nothing differs',
  (_kind, parents) => {
    let patches = 0;
    const view = ({ spec, metadata: { labels, annotations } }) => ({
      spec,
      labels,
      annotations: Object.fromEntries(
        Object.entries(annotations ?? {}).filter(([key]) => !key.startsWith('nginx.')),
      ),
    });
    const property = fc.property(parents, parents, (before, parent) => {
      for (const desired of childrenOf(parent)) {
        const cluster = viewOfObjects([])('ns');
        expect(planChild(desired, stored(desired.object), cluster).action).toBe('unchanged');

        const old = childrenOf(before).find(
          ({ object }) =>
            object.kind === desired.object.kind && object.metadata.name === desired.object.metadata.name,
        );
        if (!old) continue;
        const { patch } = planChild(desired, stored(old.object), cluster);
        patches += Number(Boolean(patch));
        expect(view(merged(stored(old.object), patch ?? {}))).toEqual(view(desired.object));
      }
    });
    fc.assert(property, { seed: 608, numRuns: 1000 });
    expect(patches).toBeGreaterThan(200);
  },
);

const LONG = 'a'.repeat(38);
const SHORT = `${'a'.repeat(29)}-1290c28`;

test.each([
  ['a'.repeat(37), [], 'a'.repeat(37), 'a'.repeat(37)],
  [LONG, [], LONG, SHORT],
  [LONG, [serverService('ns', `${LONG}-server`)], LONG, LONG],
  [LONG, [ingressTo('any', { namespace: 'ns', name: `${SHORT}-grpc` })], SHORT, SHORT],
])("the gRPC Ingress of %s follows upstream's spelling (%#)", (name, existing, ingressStem, serviceStem) => {
  const [{ object }] = childrenOf(
    argocd('ns', { server: { grpc: { ingress: { enabled: true } } } }, name),
    existing,
  );
  expect(object).toMatchObject({
    metadata: { name: `${ingressStem}-grpc` },
    spec: {
      rules: [
        {
          host: `${serviceStem}-grpc`,
          http: { paths: [{ backend: { service: { name: `${serviceStem}-server` } } }] },
        },
      ],
    },
  });
});

test('any valid name gives label values, backends and derived names that fit', () => {
  const names = fc.stringMatching(/^[a-z0-9][a-z0-9.-]{0,100}[a-z0-9]$/, { size: 'max' });
  const property = fc.property(names, (name) => {
    expect(derivedName(name, 'redirect')).toMatch(/^[a-z][-a-z0-9]{0,61}[a-z0-9]$/);
    // As an old upstream leaves it: the server's Service has the full name, if that fits.
    const services = name.length < 57 ? [serverService('ns', `${name}-server`)] : [];
    const texts = childrenOf(argocd('ns', ALL_INGRESSES, name), services).flatMap(({ object }) => [
      ...Object.values(object.metadata.labels),
      object.spec.rules[0].http.paths[0].backend.service.name,
    ]);
    expect(texts.filter((text) => text.length > 63)).toEqual([]);
  });
  fc.assert(property, { seed: 1730 });
});
