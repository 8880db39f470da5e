/** Whether an Ingress's `tls` has an entry for a host. One that lists no hosts is for all of them. */
export function hasCertificate(tls: { hosts?: string[] }[], host: string): boolean {
  const wildcard = host.replace(/^[^.]+/, '*');
  return tls.some(({ hosts }) => !hosts?.length || hosts.includes(host) || hosts.includes(wildcard));
}

/** A path without the `/*` or the regular expression that some controllers take after it. The root is empty. */
export function literalPrefix(path: string): string {
  // The look-behind keeps the time linear on a long run of slashes.
  return path.replace(/(?<!\/)\/*(\??\.?[*(].*|\$)?$/s, '');
}

/** Whether a path is a prefix, by whole segments, of another. Both are as `literalPrefix` gives them. */
export function isPrefixOf(prefix: string, path: string): boolean {
  return `${path}/`.startsWith(`${prefix}/`);
}
