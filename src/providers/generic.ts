// For a controller that has no provider, and for `provider: none`.
import { problemAt, type Problem } from '../api/problem.ts';
import { NGINX_BACKEND_PROTOCOL } from '../exposure/endpoints.ts';
import { carrierAnnotations, type Exposure, isThrough } from '../exposure/model.ts';
import type { Provider } from './provider.ts';

export const MAKE_INSECURE = 'run the server with --insecure (spec.server.insecure: true in an ArgoCD)';

/** How the common controllers are asked for TLS to the backend. */
const ASKS_FOR_TLS =
  /(backend-protocol=(https|grpcs)|(ssl-passthrough|server-ssl)=true|termination=(reencrypt|passthrough))$/i;

export const generic: Provider = {
  name: 'none',
  controllers: [],
  validate: (exposure) => (isThrough(exposure, 'ingress') ? protocolProblems(exposure) : []),
};

function protocolProblems(exposure: Exposure): Problem[] {
  const { backend, endpoint, fields } = exposure;
  if (exposure.isUpstreams && backend.server.insecure === undefined) return [];
  const speaksTls = Object.entries(carrierAnnotations(exposure)).some((entry) =>
    ASKS_FOR_TLS.test(entry.join('=')),
  );
  if (speaksTls && !backend.tls) {
    return [
      problemAt(
        fields.annotations,
        'ProtocolMismatch',
        'they ask for TLS to a backend that has none; remove that annotation',
      ),
    ];
  }
  if (speaksTls || !backend.tls || endpoint === 'grpc') return [];
  const cause =
    'the server has TLS on and redirects plain HTTP for ever, and nothing here asks for HTTPS to it';
  const ways = `${MAKE_INSECURE}, or add your controller's annotation, such as ${NGINX_BACKEND_PROTOCOL}: HTTPS`;
  return [problemAt(fields.annotations, 'RedirectLoop', `${cause}; ${ways}`)];
}
