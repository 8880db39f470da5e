// The build puts this in place of openid-client, which client-node calls only to refresh an expired token.
// It never saves the new refresh token, so with an issuer that rotates them, kubectl would be signed out.
export function discovery(): never {
  throw new Error("the kubeconfig's OIDC id-token has expired; any kubectl command renews it");
}

export const refreshTokenGrant = discovery;
