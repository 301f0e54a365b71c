const { ModernFakeTimers } = require('@jest/fake-timers');
const { ModuleMocker } = require('jest-mock');
const { setTimeout: sleep } = require('node:timers/promises');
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

/** Long enough for what is ending by itself, such as the deadline of a command. */
const PATIENCE_MS = 5_000;

/** The timers, sockets, servers and child processes that keep this process alive. */
const liveResources = () =>
  process.getActiveResourcesInfo().filter((kind) => /^(Timeout|TCP|Process)/.test(kind));

/** Jest only says that some worker did not exit. This names the file that is to blame. */
async function checkNothingLeft(before) {
  const deadline = performance.now() + PATIENCE_MS;
  while (liveResources().length > before.length) {
    if (performance.now() > deadline) {
      throw new Error(`This file left something running: [${liveResources()}], where it found [${before}]`);
    }
    await sleep(20);
  }
}

/** Lends the worker's sandbox to one spec file, and takes back what the file changed in it. */
module.exports = class Environment {
  global = Object.assign(sandbox, NODE_GLOBALS);
  moduleMocker = new ModuleMocker(sandbox);
  #process = { exit: process.exit, env: process.env };
  #resources = liveResources();
  #hasFailure = false;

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

  handleTestEvent({ name }) {
    this.#hasFailure ||= name === 'test_fn_failure' || name === 'hook_failure';
  }

  async teardown() {
    this.fakeTimersModern.dispose();
    this.moduleMocker.restoreAllMocks();
    Object.assign(process, this.#process);
    for (const key of Reflect.ownKeys(sandbox)) {
      if (!OWN_GLOBALS.has(key) && !(key in NODE_GLOBALS)) Reflect.deleteProperty(sandbox, key);
    }
    // An error here would hide a test's own. Outside a worker, the reporter's timers would blur the count.
    if (this.#hasFailure || !process.send) return;
    // Jest tears down again after an error.
    this.#hasFailure = true;
    await checkNothingLeft(this.#resources);
  }
};
