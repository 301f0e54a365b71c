// Loaded into each Rollcall process, to leave its peak resident memory in a file.
import { readFileSync, writeFileSync } from 'node:fs';

// On Linux, maxRSS starts from the size of the parent process.
const peakKibibytes = () =>
  process.platform === 'linux'
    ? /^VmHWM:\s*(\d+)/m.exec(readFileSync('/proc/self/status', 'utf8'))[1]
    : process.resourceUsage().maxRSS;

process.on('exit', () => writeFileSync(process.env.PEAK_MEMORY_FILE, String(peakKibibytes() * 1024)));
