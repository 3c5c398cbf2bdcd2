// For the whole repository; `make eslint` runs it from the top. CommonJS, because only require() follows NODE_PATH.
const js = require('@eslint/js');
const globals = require('globals');
const typescript = require('typescript-eslint');

module.exports = typescript.config(
  { ignores: ['build/'] },
  js.configs.recommended,
  { rules: { eqeqeq: 'error' } },
  { files: ['**/*.{js,cjs}'], languageOptions: { sourceType: 'commonjs', globals: globals.node } },
  { files: ['**/*.mjs'], languageOptions: { globals: globals.nodeBuiltin } },
  {
    files: ['fcgi/console/src/**/*.{ts,tsx}'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { project: 'tsconfig.json', tsconfigRootDir: __dirname } },
    rules: {
      'max-len': ['error', 120],
      'no-restricted-syntax': ['error', {
        selector: ':matches(Identifier, JSXIdentifier)[name=/^(dangerouslySetInner|inner|outer|insertAdjacent)HTML$/]',
        message: 'Output and names must stay text.',
      }, {
        selector: 'JSXAttribute[name.name="type"][value.value="number"]',
        message: 'Such a field drops commas, so that 10,50 becomes 1050. Use NumberField.',
      }],
    },
  },
);
