/** The modules of this folder that the build makes a bundle of. */
interface Bundles {
  run: typeof import('./run.ts');
  render: typeof import('./render.ts');
  check: typeof import('./check.ts');
  migrate: typeof import('./migrate.ts');
  explain: typeof import('./explain.ts');
  diff: typeof import('./diff.ts');
  failure: typeof import('./failure.ts');
}

/** Each is loaded when it is called for, so that no command pays for the libraries of another. */
export function load<Name extends keyof Bundles>(name: Name): Bundles[Name] {
  return module.require(`./${name}.cjs`) as Bundles[Name];
}
