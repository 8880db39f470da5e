import { readFileSync } from 'node:fs';
import { TYPES_READ } from '../../src/api/resources.ts';
import { printYaml } from '../../src/manifests/dialect.ts';
import { readObjects } from '../../test/support/crds.ts';
import { NAME } from './chart.ts';
import { EXPOSURE_DESCRIPTION, exposureCrd } from './exposure-crd.ts';

const { version, description } = JSON.parse(readFileSync('package.json', 'utf8'));
const CSV_NAME = `${NAME}.v${version}`;
const PREVIOUS_VERSION = '0.1.0';
/** The catalog holds only the newest bundle, so every earlier release upgrades straight to it. */
const UPGRADES = { replaces: `${NAME}.v${PREVIOUS_VERSION}`, skipRange: `<${version}` };
const CHANNEL = 'stable';
const IMAGE = process.env.IMAGE ?? `${NAME}:${version}`;
const BUNDLE_IMAGE = process.env.BUNDLE_IMAGE ?? `${NAME}-bundle:${version}`;

const ICON =
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 64 64"><rect width="64" height="64" rx="12" fill="#1f6f78"/>' +
  '<path d="M10 32h28m-9-10 10 10-10 10M40 14h12v36H40" fill="none" stroke="#fff" stroke-width="5"/></svg>';

const BUNDLE_LABELS = Object.fromEntries(
  Object.entries({
    'mediatype.v1': 'registry+v1',
    'manifests.v1': 'manifests/',
    'metadata.v1': 'metadata/',
    'package.v1': NAME,
    'channels.v1': CHANNEL,
    'channel.default.v1': CHANNEL,
  }).map(([key, value]) => [`operators.operatorframework.io.bundle.${key}`, value]),
);

const owned = {
  group: exposureCrd.spec.group,
  kind: exposureCrd.spec.names.kind,
  version: exposureCrd.spec.versions[0].name,
};

function installStrategy(chart) {
  const deployment = structuredClone(chart.find(({ kind }) => kind === 'Deployment'));
  const { serviceAccountName, containers } = deployment.spec.template.spec;
  const fieldPath = "metadata.annotations['olm.targetNamespaces']";
  Object.assign(containers[0], {
    image: IMAGE,
    env: [{ name: 'WATCH_NAMESPACE', valueFrom: { fieldRef: { fieldPath } } }],
  });

  const bound = chart.filter(({ kind }) => kind.endsWith('RoleBinding')).map(({ roleRef }) => roleRef.name);
  const rules = chart
    .filter(({ kind, metadata }) => kind.endsWith('Role') && bound.includes(metadata.name))
    .flatMap((role) => role.rules);
  // OLM grants `permissions` in the target namespaces, and cluster-wide when all are targets.
  const isClusterScoped = ({ resources }) =>
    TYPES_READ.some((type) => type.isClusterScoped && resources.includes(type.plural));
  return {
    strategy: 'deployment',
    spec: {
      clusterPermissions: [{ serviceAccountName, rules: rules.filter(isClusterScoped) }],
      permissions: [{ serviceAccountName, rules: rules.filter((rule) => !isClusterScoped(rule)) }],
      deployments: [{ name: NAME, label: deployment.metadata.labels, spec: deployment.spec }],
    },
  };
}

/** The ArgoCD CRD is neither owned nor required: either would collide with argocd-operator or OpenShift GitOps. */
function clusterServiceVersion(chart) {
  const examples = ['gateway', 'route', 'ingress-webhook'].flatMap((name) =>
    readObjects(`config/samples/${name}.yaml`),
  );
  return {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: {
      name: CSV_NAME,
      annotations: {
        'alm-examples': JSON.stringify(examples, null, 2),
        capabilities: 'Seamless Upgrades',
        categories: 'Networking,Integration & Delivery',
        containerImage: IMAGE,
        description,
        'olm.skipRange': UPGRADES.skipRange,
      },
    },
    spec: {
      displayName: 'Argo CD Ingress Operator',
      description:
        'Keeps the Ingresses of each ArgoCD as its spec asks, and exposes Argo CD through Gateway API, Ingresses or Routes with ArgoCDExposure. It runs beside argocd-operator or OpenShift GitOps, and has no access to Secrets.',
      version,
      replaces: UPGRADES.replaces,
      maturity: 'alpha',
      minKubeVersion: '1.29.0',
      provider: { name: NAME },
      keywords: ['argocd', 'ingress', 'gateway-api', 'gitops'],
      icon: [{ mediatype: 'image/svg+xml', base64data: Buffer.from(ICON).toString('base64') }],
      installModes: ['OwnNamespace', 'SingleNamespace', 'MultiNamespace', 'AllNamespaces'].map((type) => ({
        type,
        supported: true,
      })),
      customresourcedefinitions: {
        owned: [
          {
            name: exposureCrd.metadata.name,
            kind: owned.kind,
            version: owned.version,
            displayName: 'Argo CD Exposure',
            description: EXPOSURE_DESCRIPTION,
          },
        ],
      },
      relatedImages: [{ name: 'operator', image: IMAGE }],
      install: installStrategy(chart),
    },
  };
}

function catalog({ metadata, spec }) {
  const { displayName, description, installModes, keywords, maturity, minKubeVersion, provider } = spec;
  const about = { displayName, description, installModes, keywords, maturity, minKubeVersion, provider };
  return [
    { schema: 'olm.package', name: NAME, defaultChannel: CHANNEL, description, icon: spec.icon[0] },
    { schema: 'olm.channel', package: NAME, name: CHANNEL, entries: [{ name: CSV_NAME, ...UPGRADES }] },
    {
      schema: 'olm.bundle',
      package: NAME,
      name: CSV_NAME,
      image: BUNDLE_IMAGE,
      relatedImages: [{ name: 'bundle', image: BUNDLE_IMAGE }, ...spec.relatedImages],
      properties: [
        { type: 'olm.package', value: { packageName: NAME, version } },
        { type: 'olm.gvk', value: owned },
        {
          type: 'olm.csv.metadata',
          value: {
            ...about,
            annotations: metadata.annotations,
            crdDescriptions: spec.customresourcedefinitions,
          },
        },
      ],
    },
  ];
}

export function olmFiles(chart) {
  const csv = clusterServiceVersion(chart);
  const { metadata, ...service } = chart.find(({ kind }) => kind === 'Service');
  return {
    [`config/olm/bundle/manifests/${NAME}.clusterserviceversion.yaml`]: csv,
    [`config/olm/bundle/manifests/${NAME}.service.yaml`]: {
      ...service,
      metadata: { ...metadata, namespace: undefined },
    },
    [`config/olm/bundle/manifests/${exposureCrd.metadata.name}.yaml`]: exposureCrd,
    'config/olm/bundle/metadata/annotations.yaml': { annotations: BUNDLE_LABELS },
    'config/olm/bundle.Dockerfile': [
      'FROM scratch',
      ...Object.entries(BUNDLE_LABELS).map(([key, value]) => `LABEL ${key}=${value}`),
      'COPY bundle/manifests /manifests/',
      'COPY bundle/metadata /metadata/\n',
    ].join('\n'),
    [`config/olm/catalog/${NAME}/catalog.yaml`]: catalog(csv).map(printYaml).join('---\n'),
  };
}
