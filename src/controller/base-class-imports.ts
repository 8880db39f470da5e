/**
 * The build gives the Operator base class this module in place of client-node's whole generated API.
 * Its constructor loads the default kubeconfig and makes a client from it. That would fail where only
 * --kubeconfig or --context is valid, and nothing uses either result, since the operator has its own client.
 */
export class KubeConfig {
  readonly loadFromDefault = (): void => undefined;
  readonly makeApiClient = (): void => undefined;
}
