const { default: Runtime } = require('jest-runtime');
const { isBuiltin } = require('node:module');
const { requireLibrary } = require('./sandbox.cjs');

/** Takes packages from the worker's sandbox, so `jest.mock` does not reach them. */
module.exports = class extends Runtime {
  requireModuleOrMock(from, name) {
    const isLibrary = !/^(\.|\/|@jest\/)/.test(name) && !isBuiltin(name);
    return isLibrary ? requireLibrary(from, name) : super.requireModuleOrMock(from, name);
  }
};
