const { mkdtempSync, readFileSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { dirname, join } = require('node:path');

/** A Jest reporter that adds up what the fault tests hand to `tally`, and prints the totals. */
module.exports = class FaultReporter {
  onRunStart() {
    this.file = process.env.FAULT_TALLY_FILE = join(mkdtempSync(join(tmpdir(), 'rollcall-test-')), 'tally');
    writeFileSync(this.file, '');
  }

  onRunComplete() {
    const lines = readFileSync(this.file, 'utf8').split('\n').filter(Boolean);
    rmSync(dirname(this.file), { recursive: true });
    const totals = new Map();
    for (const [name, count] of lines.flatMap((line) => Object.entries(JSON.parse(line)))) {
      totals.set(name, (totals.get(name) ?? 0) + count);
    }
    for (const [name, total] of totals) process.stdout.write(`${name}: ${total.toLocaleString('en')}\n`);
  }
};
