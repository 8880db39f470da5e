// A kubeconfig's `auth-provider`, which credential plugins have replaced in most clusters.
import { AzureAuth } from '@kubernetes/client-node/dist/azure_auth.js';
import type { User } from '@kubernetes/client-node/dist/config_types.js';
import { FileAuth } from '@kubernetes/client-node/dist/file_auth.js';
import { GoogleCloudPlatformAuth } from '@kubernetes/client-node/dist/gcp_auth.js';
import { OpenIDConnectAuth } from '@kubernetes/client-node/dist/oidc_auth.js';
import { textAt } from '../object/path.ts';
import { quote } from '../object/text.ts';

/** The value of the Authorization header. */
export async function authorizeWithProvider(user: User): Promise<string | undefined> {
  // client-node would renew it without saving the new refresh token, which can sign kubectl out.
  const idToken = textAt(user.authProvider, ['config', 'id-token']);
  if (idToken && OpenIDConnectAuth.expirationFromToken(idToken) < Date.now() / 1000) {
    throw new Error("the kubeconfig's OIDC id-token has expired; any kubectl command renews it");
  }
  const providers = [new AzureAuth(), new GoogleCloudPlatformAuth(), new FileAuth(), new OpenIDConnectAuth()];
  const provider = providers.find((each) => each.isAuthProvider(user));
  if (!provider) {
    throw new Error(`the auth-provider ${quote(textAt(user.authProvider, ['name']))} is not known`);
  }
  const headers: Record<string, string> = {};
  await provider.applyAuthentication(user, { headers });
  return headers.Authorization?.trim();
}
