// Bundles src/ and its libraries into dist/, which is all that the npm package and the image need.
import { build } from 'esbuild';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';

const { version, bin } = JSON.parse(readFileSync('package.json', 'utf8'));

/** The whole of client-node would take the operator past 100 MiB. esbuild's `alias` option would also catch subpaths. */
const clientNodeSubset = {
  name: 'client-node-subset',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^@kubernetes\/client-node$/ }, () => ({
      path: resolve('src/kube/client-node-subset.ts'),
    })),
};

/** Modules with large libraries that few runs need. `instanceof` fails across bundles, so none may export a class. */
const RARELY_USED = ['src/diff/fixed-manifests.ts', 'src/kube/auth-provider.ts', 'src/kube/tunnel.ts'];

/** Makes an `import()` of one of those load its own bundle. esbuild splits code only for ES modules. */
const separateBundles = {
  name: 'separate-bundles',
  setup: (bundler) =>
    bundler.onResolve({ filter: /\.ts$/ }, ({ kind, path, resolveDir }) =>
      kind === 'dynamic-import' && RARELY_USED.some((file) => resolve(file) === resolve(resolveDir, path))
        ? { path: `./${basename(path, '.ts')}.cjs`, external: true }
        : undefined,
    ),
};

rmSync('dist', { recursive: true, force: true });
const { metafile } = await build({
  // One bundle for each command, which src/cli/load.ts loads when it is called.
  entryPoints: [
    { in: 'src/cli/main.ts', out: basename(bin['argocd-ingress'], '.cjs') },
    ...[...readdirSync('src/cli/commands'), 'failure.ts'].map((file) => `src/cli/${file}`),
    ...RARELY_USED,
  ],
  entryNames: '[name]',
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  bundle: true,
  // As an ES module, importing node:http would load all of its lazy parts, at a cost of 8 MiB.
  format: 'cjs',
  supported: { 'dynamic-import': false },
  platform: 'node',
  target: 'node20.19',
  minify: true,
  // src/runtime/stack.ts reads these when it prints a stack.
  sourcemap: true,
  sourcesContent: false,
  // Their licences are collected below.
  legalComments: 'none',
  define: { PACKAGE_VERSION: JSON.stringify(version) },
  // node-fetch uses Node's own URL, and imports this polyfill only in case there is none. It would cost up to 12 MiB.
  alias: { 'whatwg-url': 'node:url' },
  plugins: [clientNodeSubset, separateBundles],
  metafile: true,
  logLevel: 'warning',
});

// The libraries' licences ask for their notices to travel with their code.
const inputs = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
const libraries = new Set(
  inputs.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []),
);
const notices = [...libraries].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [
    `# ${name} ${version} (${license})`,
    ...files.map((file) => readFileSync(join(folder, file), 'utf8')),
  ].join('\n\n');
});
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', notices.join('\n\n'));
