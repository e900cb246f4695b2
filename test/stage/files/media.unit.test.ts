import assert from 'node:assert/strict';
import { verifyEvidence } from '../../../src/agent/evidence.ts';
import { formatMedia } from '../../../src/stage/files/media.ts';
import { editNotebook } from '../../../src/stage/files/notebook.ts';
import { PNG_BASE64 } from '../../support/models/scripts.ts';

const formatJson = (source) =>
  JSON.stringify(
    {
      cells: [
        { cell_type: 'code', outputs: [{ data: { 'image/png': PNG_BASE64 } }], source: 'draw()' },
        { cell_type: 'code', outputs: [{ ename: 'KeyError', evalue: 'net' }], source },
      ],
      nbformat: 4,
    },
    null,
    1,
  );
const NOTEBOOK = formatJson(['def total(row):\n', '    return row["net"]']);
const readNotebook = (range) => formatMedia('a.ipynb', Buffer.from(NOTEBOOK), range);

describe('images and notebooks', () => {
  it('returns an image, and refuses a damaged one', async () => {
    const { images } = await formatMedia('a.PNG', Buffer.from(PNG_BASE64, 'base64'), {});
    assert.deepEqual(images, [{ mediaType: 'image/png', data: PNG_BASE64 }]);
    await assert.rejects(formatMedia('a.png', Buffer.from('text'), {}), /not a valid image/);
  });

  it('shows a notebook by cell, and a plot only when its cell is read alone', async () => {
    const { text, images } = await readNotebook({});
    assert.match(
      text,
      /^\[cell 1, code]\ndraw\(\)\n\[output: an image.*\n\[cell 2, code]\ndef total[^]*\["net"]\n\[output] KeyError: net$/,
    );
    assert.deepEqual([images.length, (await readNotebook({ to: 1 })).images.length], [0, 1]);
    await assert.rejects(readNotebook({ from: 3 }), /has 2 cells/);
    assert.equal(await formatMedia('a.ipynb', Buffer.from('{"cells": ['), {}), undefined);
  });

  it('edits and quotes a cell as it was shown, and keeps the layout of the JSON', () => {
    const { text } = editNotebook(NOTEBOOK, ':\n    return row["net"]', ':\n    """Sum."""\n    return row["gross"]');
    assert.equal(text, formatJson(['def total(row):\n', '    """Sum."""\n', '    return row["gross"]']));
    assert.throws(() => editNotebook(NOTEBOOK, '(', '['), /cells 1, 2/);
    assert.equal(editNotebook(NOTEBOOK, '"nbformat"', '"format"'), undefined);
    assert.ok(verifyEvidence({ path: 'a.ipynb', line: 1, quote: 'row["net"]' }, NOTEBOOK));
  });
});
