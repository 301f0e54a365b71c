// Preloaded into a command, so that its time is whatever the file named by CLOCK_FILE says.
const { readFileSync } = require('node:fs');

Date.now = () => Date.parse(readFileSync(process.env.CLOCK_FILE, 'utf8'));
