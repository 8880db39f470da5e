import { judge, type Result } from './judge/judge.ts';
import { isArgoCD } from './judge/signatures.ts';
import { type Observations, type Reply, responseOf } from './observations.ts';
import { observe, type ProbeOptions } from './probe/observe.ts';
import { portOf, type Target, withPath } from './target.ts';

export interface CheckOptions extends ProbeOptions {
  caFile?: string;
  httpPort?: number;
}

export async function checkTarget(asked: Target, options: CheckOptions): Promise<Result> {
  const target = withPlainPort(asked, options);
  const seen = await observe(target, options);

  const redirect = responseOf(mainReply(target, seen));
  const secure = upgradeOf(target, redirect?.location, options);
  if (secure) {
    const there = await observe(secure, options);
    // A 307 is most likely the server's own. It is a redirect loop, unless the server answers over HTTPS.
    const isUpgraded =
      redirect?.status === 307 ? isArgoCD(mainReply(secure, there)) : mainReply(secure, there);
    if (isUpgraded) return judge(secure, there, options.caFile);
  }
  return judge(target, seen, options.caFile);
}

function mainReply({ endpoint }: Target, seen: Observations): Reply | undefined {
  return endpoint === 'server' ? seen.api : seen.webhook;
}

/** Where --address moves the URL's port, as a port-forward or a NodePort does, the plain port has moved too. */
function withPlainPort(target: Target, { address, httpPort }: CheckOptions): Target {
  if (target.url.protocol === 'http:') return { ...target, plainHttp: undefined };
  if (httpPort) return { ...target, plainHttp: { expected: 'private', ...target.plainHttp, port: httpPort } };
  const isMoved = address?.port !== undefined && address.port !== portOf(target.url);
  return isMoved ? { ...target, plainHttp: undefined } : target;
}

/** A plain URL that redirects to HTTPS on its own host is judged there, since that is where users end up. */
function upgradeOf(
  target: Target,
  location: string | undefined,
  { address }: CheckOptions,
): Target | undefined {
  if (target.url.protocol !== 'http:' || !location) return undefined;
  const next = new URL(location);
  if (next.protocol !== 'https:' || next.hostname !== target.url.hostname) return undefined;
  const plainHttp = { port: address?.port ?? portOf(target.url), expected: 'redirect' } as const;
  return { ...target, url: withPath(next, target.url.pathname), plainHttp };
}
