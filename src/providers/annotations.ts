// The vocabulary in which each controller's file says what its annotations mean.

export type Meaning =
  // Plain HTTP
  | 'httpsRedirect'
  | 'httpsOnly'
  | 'plainHttp'
  // The way to the server
  | 'backendProtocol'
  | 'passthrough'
  | 'rewrite'
  | 'grpcCondition'
  // Who gets through, beyond `accessControl`
  | 'privateNetwork'
  | 'sharedLoadBalancer'
  | 'clientCertificates'
  | 'requestCondition'
  | 'authOption'
  // No effect on a route
  | 'off'
  | 'tuning'
  | 'publicNetwork'
  | 'entryPoints'
  | 'regexPaths'
  | 'affinity'
  | 'forwardedPrefix'
  | 'controllerState'
  // Set up elsewhere than in the exposure, or by hand
  | 'certificate'
  | 'tlsPolicy'
  | 'loadBalancer'
  | 'healthCheck'
  | 'idleTimeout'
  | 'bodySize'
  | 'telemetry'
  | 'cors'
  | 'responseHeaders'
  | 'hostRewrite'
  | 'mirror'
  | 'hostAlias'
  | 'otherRedirect'
  | 'backendCertificate'
  | 'noEquivalent';

export interface AnnotationRule {
  key: RegExp;
  meaning: Meaning;
  /** Matched against the value with its white space removed. If unset, any value matches. */
  value?: RegExp;
}

/** Rules for the annotations under some prefixes. `names` is a regular expression for the rest of the key. */
export function rulesUnder(
  prefixes: string[],
  rows: [names: string, meaning: Meaning, value?: RegExp][],
): AnnotationRule[] {
  const anyPrefix = prefixes.join('|').replaceAll('.', '\\.');
  return rows.map(([names, meaning, value]) => ({
    key: new RegExp(`^(?:${anyPrefix})(?:${names})$`),
    meaning,
    value,
  }));
}

/** The first rule that matches counts. */
export function meaningIn(rules: AnnotationRule[], key: string, value = ''): Meaning | undefined {
  const matches = (rule: AnnotationRule): boolean =>
    rule.key.test(key) && (rule.value?.test(value.replace(/\s/g, '')) ?? true);
  return rules.find(matches)?.meaning;
}

/** The spellings of Go's `strconv.ParseBool`. */
export const TRUE = /^(1|t|true)$/i;
export const FALSE = /^(0|f|false)$/i;
