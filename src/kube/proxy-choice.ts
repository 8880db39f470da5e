// Go's rules, since kubectl follows them. Node's libraries match no CIDR, and clusters put their Service range in NO_PROXY.
import { BlockList, isIP } from 'node:net';

const LOOPBACK = ['127.0.0.0/8', '::1'];
const PROTOCOLS = ['http:', 'https:', 'socks5:', 'socks5h:'];

export interface Endpoint {
  /** An IPv6 address has no brackets here. */
  host: string;
  port: number;
}

export function endpointOf({ hostname, port, protocol }: URL): Endpoint {
  const usualPort = { 'http:': 80, 'https:': 443 }[protocol] ?? 1080;
  return { host: hostname.replace(/^\[|\]$/g, ''), port: port ? Number(port) : usualPort };
}

/** The kubeconfig's `proxy-url`, or else the proxy that the environment names for `server`. */
export function proxyFor(server: URL, proxyUrl: string | undefined, env = process.env): URL | undefined {
  if (proxyUrl) return parseProxy(proxyUrl, "the kubeconfig's proxy-url");
  const read = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const variable = server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const endpoint = endpointOf(server);
  if (!read(variable) || endpoint.host === 'localhost') return undefined;
  const exemptions = [...LOOPBACK, ...read('NO_PROXY').toLowerCase().split(',')];
  if (exemptions.some((each) => exempts(each.trim(), endpoint))) return undefined;
  return parseProxy(read(variable), variable);
}

function parseProxy(text: string, source: string): URL {
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (url && PROTOCOLS.includes(url.protocol)) return url;
  // The text is not quoted, since it may hold a password.
  throw new Error(`${source} is not an http, https or socks5 URL`);
}

function exempts(entry: string, { host, port }: Endpoint): boolean {
  if (entry === '*') return true;
  const [, bracketed, plain, onlyPort] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(entry) ?? [];
  if (onlyPort && Number(onlyPort) !== port) return false;
  const pattern = bracketed ?? plain ?? entry;
  if (isIP(host)) return isInRange(host, pattern);
  // `example.com` covers itself and its subdomains. `.example.com` and `*.example.com` cover only the subdomains.
  return pattern !== '' && (host === pattern || host.endsWith(`.${pattern.replace(/^\*?\./, '')}`));
}

function isInRange(address: string, range: string): boolean {
  const [family, bits] = isIP(address) === 6 ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
  const [, network = '', prefix = bits] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  if (isIP(network) !== isIP(address) || Number(prefix) > bits) return false;
  const list = new BlockList();
  list.addSubnet(network, Number(prefix), family);
  return list.check(address, family);
}
