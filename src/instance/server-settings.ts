// Reads argocd-server's settings as it does itself: from its arguments, then from its environment.
import type { V1Container, V1EnvVar } from '@kubernetes/client-node';
import { PARAMS_CONFIG_MAP } from '../api/names.ts';
import { CONFIG_MAP } from '../api/resources.ts';
import { textAt } from '../object/path.ts';
import type { ClusterView } from './cluster-view.ts';

/** A setting that cannot be seen is `undefined`. Paths have a leading slash and no trailing one, or are empty. */
export interface ServerSettings {
  insecure?: boolean;
  rootPath?: string;
  /** Where the UI loads its assets from. A root path overrides `--basehref`. */
  baseHref?: string;
}

export type ServerContainer = Pick<V1Container, 'command' | 'args' | 'env' | 'envFrom'>;

const VARIABLES = {
  insecure: 'ARGOCD_SERVER_INSECURE',
  rootpath: 'ARGOCD_SERVER_ROOTPATH',
  basehref: 'ARGOCD_SERVER_BASEHREF',
};

export function readServerSettings(container: ServerContainer, view: ClusterView): ServerSettings {
  const words = wordsOf(container);
  const read = (flag: keyof typeof VARIABLES): string | undefined => {
    const value = flagValue(words, flag) ?? variableValue(container, VARIABLES[flag], view);
    // The kubelet or a shell fills in a reference to another variable.
    return value?.includes('$') ? undefined : value;
  };
  const insecure = read('insecure');
  const rootPath = asPath(read('rootpath'));
  return {
    insecure: insecure === undefined ? undefined : insecure.toLowerCase() === 'true',
    rootPath,
    baseHref: rootPath === '' ? asPath(read('basehref')) : rootPath,
  };
}

/** Leaves out every other variable, since those may hold secrets. */
export function settingVariables(env: V1EnvVar[] | undefined): V1EnvVar[] | undefined {
  return env?.filter(({ name }) => Object.values(VARIABLES).includes(name));
}

/** The command line, also where it is one argument of `sh -c`. */
export function wordsOf({ command = [], args = [] }: ServerContainer): string[] {
  return [...command, ...args].flatMap((argument) => argument.trim().split(/\s+/));
}

function flagValue(words: string[], flag: string): string | undefined {
  const index = words.findLastIndex((word) => word === `--${flag}` || word.startsWith(`--${flag}=`));
  if (index < 0) return undefined;
  const attached = unquoted(words[index]?.split(/=(.*)/s)[1]);
  if (flag === 'insecure') return String(attached === undefined || /^(1|t|true)$/i.test(attached));
  return attached ?? unquoted(words[index + 1]) ?? '';
}

function unquoted(word: string | undefined): string | undefined {
  return word?.replace(/^(["'])(.*)\1$/, '$2');
}

/** An unset variable is empty, and one that cannot be seen is `undefined`. */
function variableValue(
  { env = [], envFrom = [] }: ServerContainer,
  name: string,
  view: ClusterView,
): string | undefined {
  // Of two definitions the later wins, and `env` wins over `envFrom`.
  const sources = [
    ...envFrom
      .filter(({ prefix = '' }) => name.startsWith(prefix))
      .map(({ prefix = '', configMapRef }): V1EnvVar => ({
        name,
        valueFrom: { configMapKeyRef: { name: configMapRef?.name, key: name.slice(prefix.length) } },
      })),
    ...env.filter((variable) => variable.name === name),
  ];
  for (const { value = '', valueFrom } of sources.reverse()) {
    if (!valueFrom) return value;
    if (valueFrom.configMapKeyRef?.name !== PARAMS_CONFIG_MAP) return undefined;
    const params = view.find(CONFIG_MAP, PARAMS_CONFIG_MAP);
    if (!params && !view.knows(CONFIG_MAP)) return undefined;
    const found = textAt(params, ['data', valueFrom.configMapKeyRef.key]);
    if (found !== undefined) return found;
  }
  return '';
}

function asPath(value: string | undefined): string | undefined {
  return value
    ?.split('/')
    .filter(Boolean)
    .map((segment) => `/${segment}`)
    .join('');
}
