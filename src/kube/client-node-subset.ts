// The build gives this to @dot-i/k8s-operator in place of client-node's index. It is all that the library uses.
// The library is CommonJS, so it would otherwise keep every generated API in the bundle, and in the operator's memory.
export { KubeConfig } from '@kubernetes/client-node/dist/config.js';
export { ApiextensionsV1Api, CoreV1Api } from '@kubernetes/client-node/dist/gen/index.js';
export { Watch } from '@kubernetes/client-node/dist/watch.js';
export { loadYaml } from '@kubernetes/client-node/dist/yaml.js';
