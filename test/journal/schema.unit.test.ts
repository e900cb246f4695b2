import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { eventSchemas } from '../../src/journal/schema/events.ts';

describe('eventSchemas', () => {
  it('parse every event of a stored format 1 journal without dropping a key', () => {
    const schema = z.union(Object.values(eventSchemas));
    const text = fs.readFileSync(path.join(import.meta.dirname, 'fixtures', 'format-1.jsonl'), 'utf8');
    for (const line of text.trim().split('\n')) {
      const { at: _at, more: _more, ...body } = JSON.parse(line);
      assert.deepEqual(schema.parse(body), body);
    }
  });
});
