// Bundles src/ and its libraries into dist/, which is all that the npm package and the image need.
import { build } from 'esbuild';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

/** What src/ loads with `import()`. Each is a bundle of its own, so that no command parses the code of another. */
const PARTS = ['cli/run', 'cli/render', 'cli/diff', 'cli/failure', 'diff/fixed-manifests'].map(
  (part) => `src/${part}.ts`,
);

/** The bundles that src/cli/bin.ts starts from bytecode, and the Node that can use it. */
const BYTECODE = {
  bundles: ['./main.cjs', './diff.cjs', './render.cjs'],
  runtime: [process.version, statSync(process.execPath).size].join(),
  wrapper: ['(function (require, module) {', '\n})'],
};

const separateParts = {
  name: 'separate-parts',
  setup(bundler) {
    bundler.onResolve({ filter: /\.ts$/ }, ({ kind, path }) =>
      kind === 'dynamic-import' ? { path: `./${basename(path, '.ts')}.cjs`, external: true } : undefined,
    );
  },
};

/** What client-node imports for every kubeconfig, though few use it. Each is a bundle that is loaded on first use. */
const RARE_LIBRARIES = ['hpagent', 'jsonpath-plus', 'socks-proxy-agent'];

const deferRareLibraries = {
  name: 'defer-rare-libraries',
  setup(bundler) {
    bundler.onResolve({ filter: new RegExp(`^(${RARE_LIBRARIES.join('|')})$`) }, ({ kind, path }) =>
      kind === 'entry-point' ? undefined : { path, namespace: 'deferred' },
    );
    bundler.onResolve({ filter: /./, namespace: 'deferred' }, ({ path }) => ({ path, external: true }));
    bundler.onLoad({ filter: /./, namespace: 'deferred' }, async ({ path }) => {
      const names = Object.keys(await import(path));
      const getters = names.map(
        (name) => `get ${JSON.stringify(name)}() { return load()[${JSON.stringify(name)}] }`,
      );
      return { contents: `const load = () => require('./${path}.cjs'); module.exports = { ${getters} };` };
    });
  },
};

const slimLibraries = {
  name: 'slim-libraries',
  setup(bundler) {
    // The Operator base class requires all of client-node, and gaxios for helpers that are never called.
    bundler.onResolve({ filter: /^(@kubernetes\/client-node|gaxios)$/ }, ({ importer }) =>
      importer.includes('k8s-operator')
        ? { path: resolve('src/controller/base-class-imports.ts') }
        : undefined,
    );
    bundler.onResolve({ filter: /^openid-client$/ }, () => ({ path: resolve('src/kube/oidc-refresh.ts') }));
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

const { metafile } = await build({
  metafile: true,
  entryPoints: {
    'argocd-ingress': 'src/cli/bin.ts',
    main: 'src/cli/main.ts',
    ...Object.fromEntries(PARTS.map((file) => [basename(file, '.ts'), file])),
    ...Object.fromEntries(RARE_LIBRARIES.map((name) => [name, name])),
  },
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  supported: { 'dynamic-import': false },
  bundle: true,
  minify: true,
  platform: 'node',
  // Node starts CommonJS sooner, and importing one of its own modules as ESM loads all of that module's lazy parts.
  format: 'cjs',
  target: 'node20.19',
  define: { PACKAGE_VERSION: JSON.stringify(version), BYTECODE: JSON.stringify(BYTECODE) },
  plugins: [deferRareLibraries, slimLibraries, separateParts],
  logLevel: 'warning',
});

for (const file of BYTECODE.bundles.map((bundle) => join('dist', bundle))) {
  // Every function is compiled now. The flag goes back first, since bytecode is valid only under the same flags.
  setFlagsFromString('--no-lazy');
  const script = new Script(BYTECODE.wrapper.join(readFileSync(file, 'utf8')));
  setFlagsFromString('--lazy');
  writeFileSync(`${file}.bytecode`, script.createCachedData());
}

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
