import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { evaluate } from '../../src/evaluate/evaluate.ts';
import { derivedName } from '../../src/exposure/child-names.ts';
import { viewOfObjects } from '../../src/instance/cluster-view.ts';
import { readServerSettings } from '../../src/instance/server-settings.ts';
import { planChild } from '../../src/plan/plan.ts';
import { argocdSpecs, exposureSpecs } from '../fixtures/arbitraries.ts';
import {
  ALL_INGRESSES,
  argocd,
  exposure,
  gateway,
  ingressTo,
  serverIngress,
  serverService,
} from '../fixtures/objects.ts';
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

const planned = (parent, live) => planChild(childrenOf(parent)[0], live, viewOfObjects([])('ns'));
const exposed = (spec) => withUid(exposure('ns', { argocd: 'plain', hosts: ['cd.example.com'], ...spec }));
const instance = (ingress) => withUid(argocd('ns', serverIngress(ingress, { insecure: true })));

/** The parent's first child, after an edit by someone else, and as the operator then leaves it. */
function firstContact(parent, edit) {
  const live = stored(childrenOf(parent)[0].object);
  edit(live.spec);
  const { patch, problems, manager } = planned(parent, stored(live, 'kubectl-edit'));
  const after = stored(merged(live, patch), manager);
  expect(planned(parent, after)).toMatchObject({
    action: 'unchanged',
    problems: problems.map(({ reason }) => ({ reason })),
  });
  return { spec: after.spec, after, message: problems[0]?.message };
}

describe('first contact', () => {
  const parentRefs = [{ name: 'edge' }];
  const middleware = (name) => ({
    type: 'ExtensionRef',
    extensionRef: { group: 'traefik.io', kind: 'Middleware', name },
  });
  const hsts = {
    type: 'ResponseHeaderModifier',
    responseHeaderModifier: { set: [{ name: 'Strict-Transport-Security', value: 'max-age=1' }] },
  };
  const firstPath = (spec) => spec.rules[0].http.paths[0];

  test.each([hsts, middleware('login')])("a person's filter is held beside the parent's $type", (own) => {
    const { spec, message, after } = firstContact(
      exposed({ gateway: { parentRefs, filters: [own] } }),
      ({ rules }) => (rules[0].filters = [middleware('office')]),
    );
    expect(spec.rules[0].filters).toEqual([middleware('office'), own]);
    const filters = JSON.parse(/spec\.gateway\.filters: (\[.*\])\. To drop/.exec(message)[1]);
    expect(planned(exposed({ gateway: { parentRefs, filters } }), after)).toMatchObject({
      drift: [],
      problems: [],
    });
  });

  test("another Gateway's namespace and listener are not put on the parent's", () => {
    const { spec, message } = firstContact(exposed({ gateway: { parentRefs } }), (live) =>
      Object.assign(live.parentRefs[0], { name: 'old', namespace: 'infra', sectionName: 'web' }),
    );
    expect(spec.parentRefs).toEqual([{ group: 'gateway.networking.k8s.io', kind: 'Gateway', name: 'edge' }]);
    expect(message).toBeUndefined();
  });

  test.each([undefined, '/'])(
    "a person's rule that comes before the UI's is not mixed with it (path %s)",
    (path) => {
      let byHand;
      const { spec, message } = firstContact(exposed({ path, gateway: { parentRefs } }), (live) => {
        const [ui] = live.rules;
        const exactly = (value) => ({ ...ui, matches: [{ path: { type: 'Exact', value } }] });
        byHand = [
          exactly('/api/webhook'),
          { ...ui, name: 'ui', filters: [middleware('office')] },
          exactly('/healthz'),
        ];
        live.rules = byHand;
      });
      expect(spec.rules).toEqual(byHand);
      expect(message).not.toContain('spec.path');
    },
  );

  test("the parent's Secret replaces the one for its own host, and no other", () => {
    const other = { hosts: ['other.example.com'], secretName: 'other' };
    const { spec } = firstContact(exposed({ ingress: { tls: [{ secretName: 'new' }] } }), (live) => {
      live.tls = [other, { ...live.tls[0], secretName: 'old' }];
    });
    expect(spec.tls).toEqual([other, { hosts: ['cd.example.com'], secretName: 'new' }]);
  });

  test('a held path keeps its type of match', () => {
    const byHand = { path: '/*', pathType: 'ImplementationSpecific' };
    const { spec } = firstContact(exposed({ ingress: {} }), (live) => Object.assign(firstPath(live), byHand));
    expect(firstPath(spec)).toMatchObject(byHand);
  });

  test('a webhook does not keep the path of the whole UI', () => {
    const { spec } = firstContact(exposed({ endpoint: 'webhook', ingress: {} }), (live) =>
      Object.assign(firstPath(live), { path: '/', pathType: 'Prefix' }),
    );
    expect(firstPath(spec)).toMatchObject({ path: '/api/webhook', pathType: 'Exact' });
  });

  test("a proxy that was put behind an ArgoCD's Ingress is not bypassed", () => {
    const backend = { service: { name: 'oauth2-proxy', port: { number: 4180 } } };
    const { spec } = firstContact(instance(), (live) => (firstPath(live).backend = backend));
    expect(firstPath(spec).backend).toEqual(backend);
  });

  test('an added path gets a line that ends the hold', () => {
    const { message, after } = firstContact(exposed({ endpoint: 'webhook', ingress: {} }), (live) =>
      live.rules[0].http.paths.push({ ...firstPath(live), path: '/api/dex/callback' }),
    );
    expect(message).toContain(
      'To keep them, add to the ArgoCDExposure: spec.extraPaths: ["/api/dex/callback"].',
    );
    const parent = exposed({ endpoint: 'webhook', ingress: {}, extraPaths: ['/api/dex/callback'] });
    expect(planned(parent, after)).toMatchObject({ drift: [], problems: [] });
  });

  test('the message names what its lines do not keep', () => {
    const { message } = firstContact(exposed({ gateway: { parentRefs } }), ({ rules: [rule] }) => {
      rule.filters = [hsts];
      rule.matches[0].method = 'GET';
    });
    expect(message).toContain('To keep all but spec.rules[0].matches[0].method, add');
  });
});

test("an annotation with the key of one of upstream's defaults goes when the ArgoCD drops it, unless a person set it", () => {
  const annotations = { 'nginx.ingress.kubernetes.io/force-ssl-redirect': 'false' };
  const { object } = childrenOf(instance({ annotations }))[0];
  const after = (live) => merged(live, planned(instance(), live).patch).metadata.annotations;
  expect(after(stored(object))).toEqual({});
  expect(after(stored(object, 'kubectl-edit'))).toEqual(annotations);
});

test('a whole Gateway is narrowed to HTTPS even if the redirect mistypes its listener', () => {
  const httpRedirect = { parentRefs: [{ name: 'edge', sectionName: 'htpp' }] };
  const parent = exposed({ gateway: { parentRefs: [{ name: 'edge' }], httpRedirect } });
  const [{ object }] = childrenOf(parent, [...INSTANCES, gateway('ns')]);
  expect(object.spec.parentRefs).toMatchObject([{ sectionName: 'https' }]);
});

test('a Route that is named after its host is still wanted after a restore, when the exposure has a new UID', () => {
  const [, { object }] = childrenOf(exposed({ hosts: ['old.example.com', 'cd.example.com'], route: {} }));
  const restored = merged(exposed({ route: {} }), { metadata: { uid: 'new' } });
  expect(childrenOf(restored, [...INSTANCES, object]).map((it) => it.object.metadata.name)).toEqual([
    object.metadata.name,
  ]);
});

test('a quoted --insecure in a shell command is read as the shell would', () => {
  const container = { command: ['sh', '-c', 'argocd-server --insecure="true"'] };
  expect(readServerSettings(container, viewOfObjects([])('ns')).insecure).toBe(true);
});
