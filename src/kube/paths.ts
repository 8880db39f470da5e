export interface Address {
  apiVersion: string;
  plural: string;
  namespace?: string;
  name?: string;
  subresource?: string;
}

export function apiPath(apiVersion: string): string {
  const segments = apiVersion.split('/').map(segment);
  return `/${segments.length === 1 ? 'api' : 'apis'}/${segments.join('/')}`;
}

export function resourcePath({ apiVersion, plural, namespace, name, subresource }: Address): string {
  const segments = [...(namespace ? ['namespaces', namespace] : []), plural, name, subresource];
  return [apiPath(apiVersion), ...segments.filter((part) => part !== undefined).map(segment)].join('/');
}

/** The server decodes a path before it routes it, so escaping alone would not keep these in their place. */
function segment(text: string): string {
  if (/^\.{0,2}$|[/%]/.test(text)) throw new Error(`${JSON.stringify(text)} is not a valid Kubernetes name`);
  return encodeURIComponent(text);
}
