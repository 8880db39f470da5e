// Bundles src/ into dist/, one chunk for each command, so that a command loads only what it uses.
import { build } from 'esbuild';
import { readFileSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

const slimLibraries = {
  name: 'slim-libraries',
  setup(bundler) {
    // The Operator base class requires all of client-node, and gaxios for helpers that are never called.
    bundler.onResolve({ filter: /^(@kubernetes\/client-node|gaxios)$/ }, ({ importer }) =>
      importer.includes('k8s-operator')
        ? { path: resolve('src/controller/base-class-imports.ts') }
        : undefined,
    );
    // KubeConfig imports the generated API and node-fetch only to make API clients, which is never asked of it.
    bundler.onResolve({ filter: /^(\.\/gen\/index\.js|node-fetch)$/ }, ({ path }) => ({
      path,
      namespace: 'unused',
    }));
    bundler.onLoad({ filter: /./, namespace: 'unused' }, () => ({
      contents: 'export let createConfiguration, ServerConfiguration, Headers;',
    }));
  },
};

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: { 'argocd-ingress': 'src/cli/main.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  minify: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  define: { PACKAGE_VERSION: JSON.stringify(version) },
  // CommonJS libraries require Node's own modules.
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  plugins: [slimLibraries],
  logLevel: 'warning',
});
