// Jasmine's CLI and scripts that use its API both load the spec files through `Jasmine.prototype.loadSpecs`.
'use strict';
const Module = require('module');
const { formatError, isFileSelected, openReport, selection } = require('./report.cjs');

const JASMINE_PATH_PATTERN = /[\\/]node_modules[\\/]jasmine[\\/]lib[\\/]jasmine\.js$/;

const isTitleSelected = (title) => !selection || !selection.titles || selection.titles.includes(title);

/** Returns a function that records the specs that have been declared since its last call as those of `file`. */
function createSpecRecorder(env, writeEvent) {
  const nodesById = new Map();
  const recordFailure = ({ id, failedExpectations = [] }) => {
    const { titles = [], file } = nodesById.get(id) || {};
    if (!failedExpectations.length) return;
    const [name, message] = [[...titles, 'hook'].join(' > '), formatError(failedExpectations[0])];
    writeEvent({ key: `hook ${id}`, name, file, status: 'failed', blocker: true, message });
  };
  const recordSpec = (id, status, error) => {
    const { titles, file, isSelected } = nodesById.get(id) || {};
    const message = error && formatError(error);
    if (isSelected)
      writeEvent({ key: id, name: titles.join(' > '), title: titles.slice(-1)[0], file, status, message });
  };
  env.addReporter({
    specStarted: ({ id }) => recordSpec(id, 'running'),
    specDone: ({ id, status, failedExpectations }) =>
      recordSpec(id, status === 'passed' || status === 'failed' ? status : 'skipped', failedExpectations[0]),
    suiteDone: recordFailure,
    jasmineDone: recordFailure,
  });
  if (env.configure) {
    const { specFilter } = env.configuration();
    env.configure({ specFilter: (spec) => isTitleSelected(spec.description) && specFilter(spec) });
  }
  const addNode = (node, parentTitles, file) => {
    if (nodesById.has(node.id)) return;
    const titles = [...parentTitles, node.description];
    const isSelected = !node.children && isTitleSelected(node.description);
    nodesById.set(node.id, { titles, file, isSelected });
    recordSpec(node.id, 'not-run');
    for (const child of node.children || []) addNode(child, titles, file);
  };
  return (file) => env.topSuite().children.forEach((node) => addNode(node, [], file));
}

function instrumentJasmine({ prototype }) {
  const { loadSpecs } = prototype;
  // Loading the files one by one attributes each spec to its file, and isolates a file that throws.
  prototype.loadSpecs = function () {
    if (!process.env.FIXPROOF_REPORTS) return loadSpecs.call(this);
    const writeEvent = openReport();
    const recordSpecs = createSpecRecorder(this.env, writeEvent);
    const loadFiles = ([file, ...remainingFiles]) => {
      if (!file) return undefined;
      const recordError = (error) =>
        writeEvent({ key: file, name: 'the file', file, status: 'error', blocker: true, message: formatError(error) });
      const loadRemainingFiles = () => {
        recordSpecs(file);
        return loadFiles(remainingFiles);
      };
      this.specFiles = [file];
      let loading;
      try {
        loading = loadSpecs.call(this);
      } catch (error) {
        recordError(error);
      }
      // Before version 3.6, `loadSpecs` is synchronous.
      return loading ? loading.catch(recordError).then(loadRemainingFiles) : loadRemainingFiles();
    };
    return loadFiles(this.specFiles.filter(isFileSelected));
  };
}

module.exports = function installJasmineHook() {
  const { load } = Module.prototype;
  Module.prototype.load = function (file) {
    const result = load.apply(this, arguments);
    if (JASMINE_PATH_PATTERN.test(file) && this.exports.prototype) instrumentJasmine(this.exports);
    return result;
  };
};
