// Verdicts on what answers behind the host.
import { quote } from '../../object/text.ts';
import { isTimeout, type Observations, type Reply, responseOf } from '../observations.ts';
import { baseHrefOf } from '../page.ts';
import { rootOf, type Target } from '../target.ts';
import { diagnose, diagnoseGrpc } from './diagnose.ts';
import {
  describe,
  grpcVersionOf,
  isArgoCDPage,
  isDispatcher,
  isMissingPage,
  isWebhookHandler,
  nativeVersionOf,
  restVersionOf,
} from './signatures.ts';
import { type CheckName, fail, pass, skip, type Verdict, warn } from './verdict.ts';

type Judge = (target: Target, seen: Observations) => Verdict | Verdict[] | undefined;

export function endpointVerdicts(target: Target, seen: Observations): Verdict[] {
  return JUDGES[target.endpoint].flatMap((judge) => judge(target, seen) ?? []);
}

function unanswered(check: CheckName, reply: Reply, target: Target, seen: Observations): Verdict {
  return fail(check, describe(reply), diagnose(reply, target, seen));
}

const ui: Judge = (target, seen) => {
  if (!seen.ui) return undefined;
  if (isMissingPage(seen.ui)) return skip('ui', 'the server is reached, but was built without its UI');
  if (!isArgoCDPage(seen.ui)) return unanswered('ui', seen.ui, target, seen);

  const base = baseHrefOf(responseOf(seen.ui)?.body ?? '');
  if (base !== undefined && base !== `${rootOf(target)}/`) {
    return fail('ui', `the page loads its scripts from ${quote(base)}`, 'BaseHrefMismatch');
  }
  return seen.script ? scriptVerdict(seen.script, target, seen) : pass('ui', 'the page loads');
};

function scriptVerdict(reply: Reply, target: Target, seen: Observations): Verdict {
  const script = responseOf(reply);
  if (script?.status === 200 && !script.contentType?.startsWith('text/html')) {
    return pass('ui', 'the page and its script load');
  }
  // A proxy with no route for the script answers 404, or with some other page.
  const isUnrouted = script?.status === 404 || script?.status === 200;
  const reason = isUnrouted ? 'OnlyRootRouted' : diagnose(reply, target, seen);
  return fail('ui', `the page loads, but not its script: ${describe(reply)}`, reason);
}

const api: Judge = (target, seen) => {
  const version = restVersionOf(seen.api);
  return version ? pass('api', `Argo CD ${version}`) : seen.api && unanswered('api', seen.api, target, seen);
};

const grpcWeb: Judge = (target, seen) => {
  if (!seen.grpcWeb) return undefined;
  if (grpcVersionOf(seen.grpcWeb)) return pass('grpc-web', 'a call is answered');
  return restVersionOf(seen.api)
    ? fail('grpc-web', describe(seen.grpcWeb), 'GRPCWebNotCarried')
    : unanswered('grpc-web', seen.grpcWeb, target, seen);
};

const grpc: Judge = (target, seen) => {
  if (!seen.grpc) return undefined;
  if (nativeVersionOf(seen.grpc)) return pass('grpc', 'a call is answered');
  if (target.endpoint !== 'grpc' && !target.grpc) {
    return skip('grpc', `not asked for, and ${isTimeout(seen.grpc) ? 'no answer in time' : 'not served'}`);
  }
  return fail('grpc', describe(seen.grpc), diagnoseGrpc(seen.grpc, target, seen));
};

const webhook: Judge = (target, seen) => {
  if (!seen.webhook) return undefined;
  if (isWebhookHandler(seen.webhook)) return pass('webhook', 'its handler answers');
  // Beside a working UI, a closed webhook is often meant.
  const isClosed = [401, 403, 404].includes(responseOf(seen.webhook)?.status ?? 0);
  return target.endpoint === 'server' && isClosed && restVersionOf(seen.api)
    ? warn('webhook', describe(seen.webhook), 'WebhookClosed')
    : unanswered('webhook', seen.webhook, target, seen);
};

const extraPaths: Judge = (target, seen) =>
  Object.entries(seen.extraPaths ?? {}).map(([path, reply]) => {
    // The badge is served ahead of the dispatcher.
    const isReached = isDispatcher(reply) || responseOf(reply)?.contentType === 'image/svg+xml';
    return isReached
      ? pass('extra-path', `${path} reaches the server`)
      : fail('extra-path', `${path}: ${describe(reply)}`, diagnose(reply, target, seen));
  });

const webhookOnly: Judge = (target, seen) => {
  if (!seen.webhook) return undefined;
  if (!target.webhookOnly) return skip('webhook-only', 'this host is meant to serve more of Argo CD');
  const answers = {
    'the UI': isArgoCDPage(seen.ui) || isMissingPage(seen.ui),
    'the API': restVersionOf(seen.api) && !target.extraPaths.includes(`${rootOf(target)}/api/version`),
    'gRPC-Web': grpcVersionOf(seen.grpcWeb),
    gRPC: grpcVersionOf(seen.grpc),
  };
  const open = Object.entries(answers).flatMap(([name, answer]) => (answer ? [name] : []));
  if (open.length > 0) return fail('webhook-only', `also open: ${open.join(', ')}`, 'ServerExposed');
  if (isDispatcher(seen.belowWebhook)) {
    const judge = target.webhookOnly === 'exact' ? fail : warn;
    return judge('webhook-only', 'paths below the webhook reach the gRPC-Web dispatcher', 'WebhookPrefix');
  }
  return [seen.ui, seen.api, seen.grpcWeb, seen.grpc, seen.belowWebhook].some(isTimeout)
    ? warn('webhook-only', 'other paths gave no answer in time', 'NoAnswer')
    : pass('webhook-only', 'nothing else of Argo CD answers');
};

const JUDGES: Record<Target['endpoint'], Judge[]> = {
  server: [ui, api, grpcWeb, grpc, webhook, extraPaths],
  grpc: [grpc],
  webhook: [webhook, extraPaths, webhookOnly],
  applicationSetWebhook: [webhook, extraPaths, webhookOnly],
};
