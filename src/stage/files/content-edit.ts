import { redactSecrets } from '../../common/secrets/redact.ts';
import { hashContent, truncateMiddle } from '../../common/text/format.ts';
import { formatUnifiedDiff } from '../../common/text/unified-diff.ts';
import { decodeFile } from './text-file.ts';

const MAX_DIFF_CHARS = 100_000;

/** The content of a file before and after a write. */
export interface ContentEdit {
  before: Uint8Array | undefined;
  after: Uint8Array;
}

/** Returns the diff to show for `edit`, and a digest of its result that is the same for either line ending. */
export async function describeEdit({ before, after }: ContentEdit): Promise<{ digest: string; diff: string }> {
  const [oldText, newText] = [before ?? [], after].map((bytes) =>
    decodeFile(Buffer.from(bytes))?.text.replaceAll('\r\n', '\n'),
  );
  if (newText === undefined)
    return { digest: hashContent([Buffer.from(after).toString('base64')]), diff: `Binary file, ${after.length} bytes` };
  const diff = await redactSecrets(formatUnifiedDiff(oldText ?? '', newText));
  return { digest: hashContent(newText), diff: truncateMiddle(diff, MAX_DIFF_CHARS) };
}
