// Finds the server and the token where the argocd CLI does: flags, ARGOCD_OPTS, the environment, its config file.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { load, YAMLException } from 'js-yaml';
import { listAt, textAt, valueAt } from '../../object/path.ts';
import { messageOf, quote } from '../../object/text.ts';

export interface LoginFlags {
  server?: string;
  authToken?: string;
  config?: string;
  argocdContext?: string;
  plaintext?: boolean;
  insecure?: boolean;
  serverCrt?: string;
  clientCrt?: string;
  clientCrtKey?: string;
  grpcWebRootPath?: string;
  header?: string[];
  core?: boolean;
  portForward?: boolean;
}

export interface Login {
  /** With the root path, and no slash at its end. */
  url: string;
  token: string | undefined;
  headers: Record<string, string>;
  tls: { rejectUnauthorized: boolean; ca?: Buffer; cert?: Buffer; key?: Buffer };
}

/** One context of the config file: its entry of `servers`, and its user's token. */
interface Context {
  server: unknown;
  token: string | undefined;
}

type Environment = Record<string, string | undefined>;

const NAME_A_SERVER = 'give --server, after `kubectl port-forward` if need be';

export function resolveLogin(given: LoginFlags, env: Environment): Login {
  const flags = { ...flagsIn(env.ARGOCD_OPTS ?? ''), ...given };
  const named = firstSet(flags.server, env.ARGOCD_SERVER);
  // The current context may well be another Argo CD than the one that the argocd CLI would reach.
  if ((flags.core || flags.portForward) && !named && !flags.argocdContext) {
    throw new Error(`--core and --port-forward are not supported, in ARGOCD_OPTS either; ${NAME_A_SERVER}`);
  }
  const context = contextFor(readConfig(flags.config, env), flags.argocdContext, named);
  const url = urlOf(named ?? addressOf(context), flags, context?.server);
  const token = tokenFor(url, firstSet(flags.authToken, env.ARGOCD_AUTH_TOKEN), context);
  return { url, token, headers: headersOf(flags.header ?? []), tls: tlsOf(flags, context?.server) };
}

function tokenFor(url: string, given: string | undefined, context: Context | undefined): string | undefined {
  // A token that was saved for TLS is never sent in the clear.
  const isDowngrade = url.startsWith('http:') && valueAt(context?.server, ['plain-text']) !== true;
  const token = (given ?? (isDowngrade ? undefined : context?.token))?.trim();
  if (token && !/^[!-~]+$/.test(token)) {
    throw new Error('the token holds a space or a character outside ASCII');
  }
  return token;
}

function firstSet(...values: (string | undefined)[]): string | undefined {
  return values.find(Boolean);
}

/** Flags that only the argocd CLI has are skipped. */
function flagsIn(options: string): LoginFlags {
  const args = (options.match(/(?:[^\s"']|"[^"]*"|'[^']*')+/g) ?? []).map((word) =>
    word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'),
  );
  const texts = [
    'server',
    'auth-token',
    'config',
    'server-crt',
    'client-crt',
    'client-crt-key',
    'grpc-web-root-path',
  ];
  const { values } = parseArgs({
    args,
    strict: false,
    options: {
      ...Object.fromEntries(texts.map((name) => [name, { type: 'string' }])),
      header: { type: 'string', short: 'H', multiple: true },
    },
  });
  const isOn = (name: string): boolean => String(valueAt(values, [name])) === 'true';
  const camelCase = (name: string): string =>
    name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
  return {
    ...Object.fromEntries(texts.map((name) => [camelCase(name), textAt(values, [name])])),
    header: listAt(values, ['header']).map(String),
    plaintext: isOn('plaintext'),
    insecure: isOn('insecure'),
    core: isOn('core'),
    portForward: isOn('port-forward') || 'port-forward-namespace' in values,
  };
}

function defaultConfigFile(env: Environment): string {
  const home = env.HOME ?? homedir();
  const legacy = join(home, '.argocd');
  const folder = existsSync(legacy)
    ? legacy
    : join(firstSet(env.XDG_CONFIG_HOME) ?? join(home, '.config'), 'argocd');
  return join(firstSet(env.ARGOCD_CONFIG_DIR) ?? folder, 'config');
}

function readConfig(named: string | undefined, env: Environment): unknown {
  const file = named ?? defaultConfigFile(env);
  if (!named && !existsSync(file)) return undefined;
  try {
    return load(readFileSync(file, 'utf8'));
  } catch (error) {
    // The parser's full message quotes the lines around the mistake, which may hold a token.
    const reason =
      error instanceof YAMLException ? `line ${error.mark.line + 1} is not valid YAML` : messageOf(error);
    throw new Error(`cannot read the Argo CD config file ${file}: ${reason}`, { cause: error });
  }
}

/** A saved token, and a saved `insecure`, hold only for the server that they were saved for. */
function contextFor(
  config: unknown,
  name: string | undefined,
  server: string | undefined,
): Context | undefined {
  const find = (list: string, field: string, value: unknown): unknown =>
    listAt(config, [list]).find((entry) => valueAt(entry, [field]) === value);
  const chosen = find('contexts', 'name', name ?? textAt(config, ['current-context']));
  if (name && !chosen) {
    const names = listAt(config, ['contexts']).map((entry) => textAt(entry, ['name']));
    throw new Error(
      `the Argo CD config file has no context ${quote(name)}; it has ${names.join(', ') || 'none'}`,
    );
  }

  const candidates = name || !server ? [chosen] : [chosen, ...listAt(config, ['contexts'])];
  const context = candidates.find(
    (entry) => !server || hostOf(textAt(entry, ['server']) ?? '') === hostOf(server),
  );
  if (!context) return undefined;
  return {
    server: find('servers', 'server', textAt(context, ['server'])),
    token: textAt(find('users', 'name', textAt(context, ['user'])), ['auth-token']),
  };
}

function hostOf(address: string): string {
  return address
    .toLowerCase()
    .replace(/^https?:\/\//, '')
    .replace(/\/.*/, '')
    .replace(/:443$/, '');
}

function addressOf(context: Context | undefined): string {
  if (valueAt(context?.server, ['core']) === true) {
    throw new Error(`this Argo CD context is in core mode; ${NAME_A_SERVER}`);
  }
  const address = textAt(context?.server, ['server']);
  // `argocd login --port-forward` saves this word, which as a host name could lead anywhere.
  if (address === 'port-forward') {
    throw new Error(`this Argo CD context uses --port-forward; ${NAME_A_SERVER}`);
  }
  if (!address) {
    throw new Error('no Argo CD server is known: run `argocd login`, or set ARGOCD_SERVER or --server');
  }
  return address;
}

function urlOf(address: string, flags: LoginFlags, saved: unknown): string {
  const isPlain = flags.plaintext === true || valueAt(saved, ['plain-text']) === true;
  const text = address.includes('://') ? address : `${isPlain ? 'http' : 'https'}://${address}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // The address is not quoted, since a mistaken one may hold a password.
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new Error('the Argo CD server must be given as HOST, HOST:PORT or an http(s) URL with no password');
  }
  const root =
    firstSet(flags.grpcWebRootPath, url.pathname.slice(1), textAt(saved, ['grpc-web-root-path'])) ?? '';
  return [url.origin, ...root.split('/').filter(Boolean)].join('/');
}

/** As in the argocd CLI, one flag may hold several headers, with commas between them. */
function headersOf(flags: string[]): Record<string, string> {
  const entries = flags
    .flatMap((flag) => flag.split(/,(?=\s*[\w-]+:)/))
    .map((header): [string, string] => {
      const [, name, value] = /^\s*([\w-]+):([\t -~]*)$/.exec(header) ?? [];
      if (!name) throw new Error('a --header must look like "Name: value"');
      return [name.toLowerCase(), value?.trim() ?? ''];
    });
  return Object.fromEntries(entries);
}

function tlsOf(flags: LoginFlags, saved: unknown): Login['tls'] {
  const pem = (file: string | undefined, field: string): Buffer | undefined => {
    const data = textAt(saved, [field]);
    if (file) return readFileSync(file);
    return data ? Buffer.from(data, 'base64') : undefined;
  };
  if (!flags.clientCrt !== !flags.clientCrtKey) {
    throw new Error('--client-crt and --client-crt-key go together');
  }
  return {
    rejectUnauthorized: !flags.insecure && valueAt(saved, ['insecure']) !== true,
    ca: pem(flags.serverCrt, 'certificate-authority-data'),
    cert: pem(flags.clientCrt, 'client-certificate-data'),
    key: pem(flags.clientCrtKey, 'client-certificate-key-data'),
  };
}
