'use strict';
const fs = require('fs');
const path = require('path');

// Captured now, because tests may stub them.
const { openSync, writeSync } = fs;
const { stringify } = JSON;

const MAX_MESSAGE_LENGTH = 4000;

const reportsDirectory = process.env.FIXPROOF_REPORTS;
/** `{root, files, titles?}`, or null to run every test. */
const selection = JSON.parse(fs.readFileSync(path.join(reportsDirectory, 'selection'), 'utf8'));
const scriptPath = (process.argv[1] || '').replace(/\\/g, '/');

const getStem = (file) => path.basename(file).replace(/\.[cm]?[jt]sx?$/, '');

/** Compares stems, because a compiled test keeps neither its directory nor its extension. */
const isFileSelected = (file) =>
  !selection || !file || selection.files.some((selectedFile) => getStem(selectedFile) === getStem(file));

const escapeRegExp = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');

/** The source of a regular expression that matches the selected titles, if any. */
const titlePattern = selection && selection.titles && `(${selection.titles.map(escapeRegExp).join('|')})$`;

const formatError = (error) => String((error && (error.message || error.stack)) || error).slice(0, MAX_MESSAGE_LENGTH);

/** The paths sort in order of creation. */
function createReportPath(extension) {
  const timestamp = process.hrtime().map((part) => String(part).padStart(12, '0'));
  return path.join(reportsDirectory, timestamp.join('') + extension);
}

/** Prevents any runner that a test itself starts from reporting. */
function claimProcess() {
  delete process.env.FIXPROOF_REPORTS;
}

/** Claims the process, and returns a function that appends an event to a new report. */
function openReport() {
  claimProcess();
  const descriptor = openSync(createReportPath('.node'), 'a');
  return (event) => writeSync(descriptor, `${stringify(event)}\n`);
}

/** Removes the matches of `pattern` from the NUL-joined arguments, and inserts `additions` before any `--`. */
function replaceArguments(pattern, additions) {
  const args = process.argv.slice(2).join('\0').replace(pattern, '').split('\0').filter(Boolean);
  const optionsEnd = args.includes('--') ? args.indexOf('--') : args.length;
  process.argv.splice(2, Infinity, ...args.slice(0, optionsEnd), ...additions, ...args.slice(optionsEnd));
}

module.exports = {
  claimProcess,
  createReportPath,
  escapeRegExp,
  formatError,
  getStem,
  isFileSelected,
  openReport,
  replaceArguments,
  reportsDirectory,
  scriptPath,
  selection,
  titlePattern,
};
