// Lua and WebAssembly ship as JavaScript modules, since an application that is bundled has no files to read.
const { readFileSync } = require('node:fs');
const { dirname, join } = require('node:path');

/** The code of the module that stands for a `.lua` or `.wasm` file. src/assets.d.ts has its type. */
exports.moduleOf = (path) => {
  const text = path.endsWith('.lua') ? withIncludes(path) : readFileSync(path, 'base64');
  return `module.exports = ${JSON.stringify(text)};\n`;
};

/** An include gives the lines above its file's first script. A file that is included twice counts only the first time. */
function withIncludes(path, included = new Set()) {
  if (included.has(path)) return '';
  included.add(path);
  return readFileSync(path, 'utf8').replace(
    /^--include (\S+)$/gm,
    (_, other) => withIncludes(join(dirname(path), other), included).split(/^--script /m)[0],
  );
}
