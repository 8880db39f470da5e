// How the gateway reaches the server: in plain HTTP, over TLS of its own, or by passing the client's TLS through.
import type { GatewaySettings } from '../api/argocd-exposure.ts';
import { shortKey } from './choices.ts';
import type { Context } from './context.ts';
import type { PathGroup } from './groups.ts';
import { blocked, unknown, type Verdict } from './notes.ts';
import { settingOf, type Source } from './source.ts';

export type LastHop = Pick<GatewaySettings, 'passthrough' | 'backendTLS'>;

export function isPassedThrough(source: Source, { target }: PathGroup, { choices }: Context): boolean {
  return Boolean(settingOf(source, 'passthrough') ?? (choices.passthrough && target.component === 'server'));
}

export function lastHopOf(source: Source, group: PathGroup, context: Context): LastHop | Verdict {
  const { serverMode } = context.choices;
  const {
    component,
    server: { insecure },
  } = group.target;
  if (insecure === undefined) {
    const cure = 'pass --server-mode insecure if it runs with --insecure and --server-mode tls if not';
    return unknown(`the server's TLS mode cannot be seen; ${cure}, or give its manifests with -f`);
  }
  if (serverMode && component === 'server' && insecure !== (serverMode === 'insecure')) {
    return blocked(`the server is seen to have TLS ${insecure ? 'off' : 'on'}; remove --server-mode`);
  }
  if (isPassedThrough(source, group, context)) return { passthrough: true };
  return insecure ? {} : backendTlsOf(source, group, context);
}

function backendTlsOf(source: Source, { grpc }: PathGroup, { choices }: Context): LastHop | Verdict {
  const { backendHostname: hostname, backendCa: name } = choices;
  if (!hostname || !name) {
    const cure =
      'pass --backend-hostname and --backend-ca, or --passthrough, or run the server with --insecure';
    return unknown(
      `the server has TLS on, and a gateway checks its certificate, as most ingress controllers do not; ${cure}`,
    );
  }
  const condition = grpc && settingOf(source, 'grpcCondition');
  if (condition) {
    const cure = `pass --passthrough instead, or use "argocd --grpc-web" and pass --drop ${shortKey(condition.key)}`;
    return blocked(`with backendTLS, native gRPC cannot share the UI's host; ${cure}`);
  }
  const trust =
    name === 'System' ? { wellKnownCACertificates: 'System' as const } : { caCertificateRefs: [{ name }] };
  return { backendTLS: { hostname, ...trust } };
}
