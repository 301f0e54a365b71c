const { hash } = require('node:crypto');
const { moduleOf } = require('../../../scripts/asset-modules.cjs');

/** Gives the tests a `.lua` or `.wasm` file as the build does. */
module.exports = {
  process: (_, path) => ({ code: moduleOf(path) }),
  // Jest's own key would miss a change in an included file.
  getCacheKey: (_, path) => hash('sha1', moduleOf(path)),
};
