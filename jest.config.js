const transform = { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022' } }] };

export default {
  testTimeout: 90_000,
  // Each cluster test file runs an etcd and a kube-apiserver of its own.
  maxWorkers: 2,
  projects: [
    { displayName: 'unit', testMatch: ['<rootDir>/test/unit/**/*.test.ts'], transform },
    {
      displayName: 'cluster',
      testMatch: ['<rootDir>/test/cluster/**/*.test.ts'],
      globalSetup: '<rootDir>/test/support/global-setup.ts',
      transform,
    },
  ],
};
