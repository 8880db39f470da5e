import { CHILD_KINDS } from '../../src/kinds/all.ts';

const CHILD_VERBS = ['get', 'list', 'watch', 'create', 'patch', 'delete'];

function rule(group: string, resource: string, verbs: string[]): string {
  return `- apiGroups: [${group || '""'}]\n  resources: [${resource}]\n  verbs: [${verbs.join(', ')}]`;
}

const rules = CHILD_KINDS.flatMap(({ type: { group, plural }, extraVerbs = {} }) => [
  rule(group, plural, CHILD_VERBS),
  ...Object.entries(extraVerbs).map(([subresource, verbs]) => rule(group, `${plural}/${subresource}`, verbs)),
]);

/** A Helm template with the RBAC rules for every kind of child. */
export const childRules = `{{- define "operator.childRules" -}}\n${rules.join('\n')}\n{{- end -}}\n`;
