// Jest would give each spec file a new sandbox, and load and warm up Nest, Fastify and the rest in it again, which
// takes longer than most files' tests. Here a worker has one sandbox, and loads each library into it once.
// Rollcall's own modules and the tests' are still new for each file.
const { readFileSync } = require('node:fs');
const { createRequire, isBuiltin } = require('node:module');
const { dirname } = require('node:path');
const { compileFunction, constants, createContext } = require('node:vm');

/** Its global object is an ordinary one. In Jest's own, each use of a global is a slow call. */
const sandbox = createContext(constants.DONT_CONTEXTIFY);

const PARAMETERS = ['exports', 'require', 'module', '__filename', '__dirname'];
const modules = new Map();

/** What `require(name)` gives in the file `from`, with CommonJS running in the sandbox. */
function requireLibrary(from, name) {
  const native = createRequire(from);
  const file = isBuiltin(name) ? '' : native.resolve(name);
  if (modules.has(file)) return modules.get(file).exports;
  const run = /\.c?js$/.test(file) && compile(file);
  if (!run) return native(name);

  const module = { exports: {} };
  const ownRequire = Object.assign((other) => requireLibrary(file, other), createRequire(file));
  modules.set(file, module);
  try {
    run.call(module.exports, module.exports, ownRequire, module, file, dirname(file));
  } catch (error) {
    modules.delete(file);
    throw error;
  }
  return module.exports;
}

/** Undefined for an ES module, which Node loads itself. */
function compile(filename) {
  try {
    return compileFunction(readFileSync(filename, 'utf8'), PARAMETERS, { filename, parsingContext: sandbox });
  } catch (error) {
    if (error.name !== 'SyntaxError') throw error;
  }
}

module.exports = { sandbox, requireLibrary };
