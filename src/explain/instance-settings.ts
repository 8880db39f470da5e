// Settings of Argo CD itself that cure one cause in every Application at once.
import { failsDryRun, type Finding } from '../diagnose/finding.ts';
import { isInteractive, TOOL_MANAGERS } from '../diagnose/history.ts';
import { ignoreRules, upsetsSiblings } from '../diagnose/ignore-rules.ts';
import { printYaml } from '../manifests/dialect.ts';
import { apiVersionOf } from '../object/types.ts';
import type { ResourceKey } from './argocd/types.ts';
import { type Explanation, type Reason } from './explanation.ts';
import { TRACK_BY_ANNOTATION } from './tracking.ts';

/** More expressions than this are particular to the Applications, and belong in their own rules. */
const MAX_EXPRESSIONS = 20;

export interface InstanceSetting {
  configMap: 'argocd-cm' | 'argocd-cmd-params-cm';
  data: Record<string, string>;
  /** The same, as part of an ArgoCD resource. argocd-operator overwrites a ConfigMap that is edited by hand. */
  argoCD: { spec: object };
  /** What must hold, or be done as well, for it to do no harm. */
  caution: string;
}

const ANNOTATION_TRACKING: InstanceSetting = {
  configMap: 'argocd-cm',
  data: { 'application.resourceTrackingMethod': 'annotation' },
  argoCD: { spec: { resourceTrackingMethod: 'annotation' } },
  caution: 'Then sync every Application once, so that its objects get the annotation.',
};

/** Best first. `reasons` share a cause and a kind; `fleet` is every Application that was looked at. */
export function instanceSettings(
  kind: ResourceKey,
  reasons: Reason[],
  fleet: Explanation[],
): InstanceSetting[] {
  if (reasons.every(({ cures }) => cures?.[0]?.type === TRACK_BY_ANNOTATION.type)) {
    return [ANNOTATION_TRACKING];
  }
  const exceptions = fleet.filter(isHarmedByServerSideDiff).length;
  const isRespected = fleet.some(({ syncOptions }) => syncOptions?.includes('RespectIgnoreDifferences=true'));
  const diff = reasons.every(({ patchedBy }) => patchedBy === 'ServerSideDiff')
    ? [serverSideDiff(exceptions)]
    : [];
  if (diff.length > 0 && exceptions === 0) return diff;
  const rule = reasons.every(({ patchedBy, isUnconfirmed }) => patchedBy && !isUnconfirmed)
    ? ruleFor(kind, reasons as Finding[], isRespected)
    : undefined;
  return [...(rule ? [ignoring(kind, rule)] : []), ...diff];
}

function isHarmedByServerSideDiff({ syncOptions = [], objects }: Explanation): boolean {
  return (
    !syncOptions.includes('ServerSideApply=true') ||
    syncOptions.includes('Replace=true') ||
    objects.some(({ reasons, missed }) => [...reasons, ...missed].some(failsDryRun))
  );
}

function serverSideDiff(exceptions: number): InstanceSetting {
  const known = exceptions > 0 ? ` (${exceptions} of those selected)` : '';
  return {
    configMap: 'argocd-cmd-params-cm',
    data: { 'controller.diff.server.side': 'true' },
    argoCD: {
      spec: {
        controller: { env: [{ name: 'ARGOCD_APPLICATION_CONTROLLER_SERVER_SIDE_DIFF', value: 'true' }] },
      },
    },
    caution:
      'First give the compare option ServerSideDiff=false to each Application that lacks ServerSideApply=true, has ' +
      `Replace=true, or has a DiscardedField or SyncRefused object${known}. It would miss what git removes, or its ` +
      'comparison would fail. Afterwards, restart the application controller.',
  };
}

/** A rule for every object of a kind has to be tied to a default's value, or to the controller that writes the field. */
function ruleFor(
  { group = '', kind }: ResourceKey,
  findings: Finding[],
  isRespected: boolean,
): object | undefined {
  const object = { apiVersion: apiVersionOf(group, 'v1'), kind, metadata: { name: '' } };
  const settings = { respectsIgnoreDifferences: isRespected };
  const expressions = findings.map(
    (it) => ignoreRules([{ object, findings: [it], settings }])[0]?.jqPathExpressions?.[0],
  );
  if (expressions.includes(undefined) || findings.some(upsetsSiblings)) return undefined;

  if (
    findings.every(
      ({ cause, manager, isRespelled }) =>
        cause === 'ControllerOwned' && manager && !writesForPeople(manager) && !isRespelled,
    )
  ) {
    return { managedFieldsManagers: [...new Set(findings.map(({ manager }) => manager))] };
  }
  const jqPathExpressions = [...new Set(expressions)];
  const areDefaults = findings.every(
    ({ cause, verdict }) => cause === 'ServerDefault' && verdict === 'default',
  );
  return areDefaults && jqPathExpressions.length <= MAX_EXPRESSIONS ? { jqPathExpressions } : undefined;
}

/** A rule for such a manager would hide each hand edit or commit, and not just the restart that was seen. */
function writesForPeople(manager: string): boolean {
  return isInteractive({ manager }) || TOOL_MANAGERS.has(manager);
}

function ignoring({ group = '', kind }: ResourceKey, customization: object): InstanceSetting {
  return {
    configMap: 'argocd-cm',
    data: {
      [`resource.customizations.ignoreDifferences.${group ? `${group}_${kind}` : kind}`]:
        printYaml(customization),
    },
    argoCD: {
      spec: { resourceIgnoreDifferences: { resourceIdentifiers: [{ group, kind, customization }] } },
    },
    caution:
      'Add to what the key holds already. It reaches every Application, and can block later changes in one that ' +
      'has RespectIgnoreDifferences=true and was not selected here.',
  };
}
