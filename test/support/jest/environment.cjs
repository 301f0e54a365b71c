const { ModernFakeTimers } = require('@jest/fake-timers');
const { ModuleMocker } = require('jest-mock');
const { requireLibrary, sandbox } = require('./sandbox.cjs');

const lacking = Object.getOwnPropertyNames(globalThis).filter((name) => !(name in sandbox));
const NODE_GLOBALS = {
  ...Object.fromEntries(lacking.map((name) => [name, globalThis[name]])),
  global: sandbox,
  // A Buffer must be an instance of these.
  ArrayBuffer,
  Uint8Array,
};
const OWN_GLOBALS = new Set(Reflect.ownKeys(sandbox));

/** Lends the worker's sandbox to one spec file, and takes back what the file changed in it. */
module.exports = class Environment {
  global = Object.assign(sandbox, NODE_GLOBALS);
  moduleMocker = new ModuleMocker(sandbox);
  #process = { exit: process.exit, env: process.env };

  constructor({ projectConfig }) {
    this.fakeTimersModern = new ModernFakeTimers({ config: projectConfig, global: sandbox });
  }

  getVmContext() {
    return sandbox;
  }

  async setup() {
    process.env = { ...process.env };
    // Nest keeps its logger in a static field.
    const { ConsoleLogger, Logger } = requireLibrary(__filename, '@nestjs/common');
    Logger.overrideLogger(new ConsoleLogger());
  }

  async teardown() {
    this.fakeTimersModern.dispose();
    this.moduleMocker.restoreAllMocks();
    Object.assign(process, this.#process);
    for (const key of Reflect.ownKeys(sandbox)) {
      if (!OWN_GLOBALS.has(key) && !(key in NODE_GLOBALS)) Reflect.deleteProperty(sandbox, key);
    }
  }
};
