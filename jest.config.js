const compiled = {
  transform: { '\\.[jt]s$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
  // Jest runs CommonJS, and these are published as ES modules only.
  transformIgnorePatterns: ['/node_modules/(?!p-limit|yocto-queue|@exodus/bytes|@kubernetes/client-node)'],
};

export default {
  testTimeout: 90_000,
  // Each cluster test file runs an etcd and a kube-apiserver of its own.
  maxWorkers: 2,
  // `unit` needs nothing, `cli` needs the build, and `cluster` needs a control plane too.
  projects: [
    { displayName: 'unit', testMatch: ['<rootDir>/test/unit/**/*.test.ts'], ...compiled },
    { displayName: 'cli', testMatch: ['<rootDir>/test/cli/**/*.test.ts'], ...compiled },
    {
      displayName: 'cluster',
      testMatch: ['<rootDir>/test/cluster/**/*.test.ts'],
      globalSetup: '<rootDir>/test/support/global-setup.ts',
      ...compiled,
    },
  ],
};
