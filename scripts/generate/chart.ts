import { loadAll } from 'js-yaml';
import { execFileSync } from 'node:child_process';
import { ARGOCD } from '../../src/api/resources.ts';
import { printYaml } from '../../src/manifests/dialect.ts';
import { installBinary } from '../../test/support/binaries.ts';
import { readObjects, SMALL_ARGOCD_CRD } from '../../test/support/crds.ts';
import { exposureCrd, KEPT_BY_ARGO_CD } from './exposure-crd.ts';

export const CHART = 'config/helm/argocd-ingress-operator';
export const NAME = 'argocd-ingress-operator';
export const NAMESPACE = 'argocd-ingress-system';

const keptOnUninstall = { 'helm.sh/resource-policy': 'keep', ...KEPT_BY_ARGO_CD };

const [smallCrd] = readObjects(SMALL_ARGOCD_CRD);
const IS_ARGOCD_CRD_ABSENT = [
  `(not (lookup "${smallCrd.apiVersion}" "${smallCrd.kind}" "" "${smallCrd.metadata.name}"))`,
  // Tools that only render the chart cannot look up, but do pass on what the cluster serves.
  ...ARGOCD.versions.map(
    (version) => `(not (.Capabilities.APIVersions.Has "${ARGOCD.group}/${version}/${ARGOCD.kind}"))`,
  ),
].join(' ');

function crdTemplate(condition, crd, annotations) {
  return `{{- if ${condition} }}\n${printYaml({ ...crd, metadata: { ...crd.metadata, annotations } })}{{- end }}\n`;
}

/** Both are templates. Helm 3 never upgrades a chart's crds/ folder, and Helm 4 applies it over a CRD that exists. */
export const chartCrds = {
  [`${CHART}/templates/crd-exposure.yaml`]: crdTemplate(
    '.Values.crds.exposure',
    exposureCrd,
    keptOnUninstall,
  ),
  // A hook is no part of the release, so Helm cannot delete this CRD after argocd-operator has made it its own.
  [`${CHART}/templates/crd-argocd.yaml`]: crdTemplate(
    `and .Values.crds.argocd ${IS_ARGOCD_CRD_ABSENT}`,
    smallCrd,
    {
      ...keptOnUninstall,
      'helm.sh/hook': 'pre-install,pre-upgrade',
    },
  ),
};

/** What the chart installs by default, CRDs aside, with no trace of Helm. */
export async function renderChart() {
  const helm = await installBinary('helm');
  if (!helm) throw new Error('helm is needed: put it on PATH, or install micromamba');
  const args = [
    'template',
    NAME,
    CHART,
    `--namespace=${NAMESPACE}`,
    '--kube-version=1.34.0',
    '--set=crds.exposure=false',
  ];
  const objects = loadAll(execFileSync(helm, args, { encoding: 'utf8' })).filter(Boolean);
  const plain = JSON.parse(
    JSON.stringify(objects, (key, value) => (key === 'app.kubernetes.io/managed-by' ? undefined : value)),
  );
  // Releases of Helm differ in how they order objects of one kind.
  const identity = ({ kind, metadata }) => `${kind} ${metadata.name}`;
  return plain.sort((one, other) => (identity(one) < identity(other) ? -1 : 1));
}
