import fs from 'node:fs';
import path from 'node:path';

export interface Row {
  /** The name of the file that it came from. */
  set: string;
  repo: string;
  base_commit: string;
  files: string[];
  ticket: { title: string; body: string };
}

/** The rows of every `locate-*.jsonl` in a directory. An issue's first line is its title. */
export function readCorpus(directory: string): Row[] {
  const sets = fs.readdirSync(directory).filter((name) => /^locate-.*\.jsonl$/.test(name));
  return sets.flatMap((set) => {
    const lines = fs.readFileSync(path.join(directory, set), 'utf8').trim().split('\n');
    return lines.map((line) => {
      const { issue, ...row } = JSON.parse(line);
      const [title, ...body] = issue.trim().split('\n');
      return { ...row, set, ticket: { title, body: body.join('\n') } };
    });
  });
}
