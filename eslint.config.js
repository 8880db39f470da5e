import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const EVALUATION = ['object', 'api', 'instance', 'exposure', 'providers', 'kinds', 'evaluate'];

/** Each folder of src, with the folders that it may import. Data flows down this list. */
const layers = {
  object: [],
  runtime: ['object'],
  kube: ['object', 'runtime'],
  manifests: ['object'],
  drift: ['object'],
  api: ['object'],
  instance: ['object', 'api'],
  exposure: ['object', 'api', 'instance'],
  providers: ['object', 'api', 'instance', 'exposure'],
  kinds: ['object', 'api', 'drift', 'instance', 'exposure', 'providers'],
  evaluate: EVALUATION.slice(0, -1),
  plan: [...EVALUATION, 'drift'],
  lookup: ['object', 'kube', 'instance'],
  operator: [...EVALUATION, 'runtime', 'kube', 'drift', 'plan'],
  check: [...EVALUATION, 'runtime', 'kube', 'lookup'],
  migrate: [...EVALUATION, 'kube', 'manifests', 'lookup'],
  diagnose: ['object', 'drift'],
  diff: ['object', 'runtime', 'kube', 'manifests', 'drift', 'diagnose'],
  explain: ['object', 'runtime', 'kube', 'manifests', 'drift', 'diagnose'],
};

const oneWayImports = Object.entries(layers).map(([layer, allowed]) => {
  const barred = [...Object.keys(layers), 'cli'].filter(
    (other) => other !== layer && !allowed.includes(other),
  );
  const patterns = [{ regex: `^(\\.\\./)+(${barred.join('|')})/`, message: 'Imports run one way.' }];
  return { files: [`src/${layer}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
});

export default defineConfig(
  { ignores: ['dist', 'coverage'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      // winston's typings describe its transports as interfaces, which this rule takes for forgeries.
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      curly: ['error', 'multi-line'],
      complexity: ['error', 15],
      'max-depth': ['error', 3],
      'max-params': ['error', 4],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  oneWayImports,
);
