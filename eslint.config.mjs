import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

const TIMERS = ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'setImmediate', 'performance'];
const REAL_TIME = 'Import it from src/timers.ts.';
const NO_SWAGGER =
  'It is not installed with the package. Import operations/http/swagger, or in the core operations/api-property.';

export default defineConfig(
  globalIgnores(['dist', 'data', 'coverage', 'src/client/generated']),
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['test/**/*.ts'],
    extends: [typescript.configs.recommended],
  },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      // Settings, inputs and replies are classes only for Nest's decorators; their values are plain data.
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      '@typescript-eslint/no-misused-spread': 'off',
      // With noUncheckedIndexedAccess, `!` is how an index that is in range by construction is written.
      '@typescript-eslint/no-non-null-assertion': 'off',
    },
  },
  {
    files: ['src/**/*.ts'],
    ignores: ['src/operations/api-property.ts', 'src/operations/http/swagger.ts'],
    rules: {
      '@typescript-eslint/no-restricted-imports': ['error', { name: '@nestjs/swagger', message: NO_SWAGGER }],
    },
  },
  {
    // What runs inside an application must not stop when the application's test fakes the timers.
    files: ['src/**/*.ts'],
    ignores: ['src/{cli,client,dashboard,server}/**', 'src/timers.ts', 'src/calendar/clock.ts'],
    rules: {
      'no-restricted-globals': ['error', ...TIMERS.map((name) => ({ name, message: REAL_TIME }))],
      'no-restricted-imports': ['error', { patterns: [{ regex: '^node:timers', message: REAL_TIME }] }],
      'no-restricted-properties': ['error', { object: 'process', property: 'nextTick', message: REAL_TIME }],
    },
  },
);
