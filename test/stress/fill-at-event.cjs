// Preloaded into the CLI. After journal write number FILL_AT_EVENT, it fills the disk with the file FILLER.
const fs = require('node:fs');

const append = fs.appendFileSync;
let writes = 0;
fs.appendFileSync = (file, ...rest) => {
  append(file, ...rest);
  if (!String(file).endsWith('journal.jsonl') || ++writes !== Number(process.env.FILL_AT_EVENT)) return;
  try {
    for (;;) append(process.env.FILLER, Buffer.alloc(2 ** 20));
  } catch (error) {
    if (error.code !== 'ENOSPC') throw error;
  }
};
