import { styleText } from 'node:util';
import { Help } from 'commander';
import { stripControlCharacters } from '../output.ts';

type Format = Parameters<typeof styleText>[0];

/** Strips control characters from `text`, and applies `format` if `stream` is a terminal and NO_COLOR is unset. */
export function colorize(format: Format, text: string, stream: NodeJS.WriteStream = process.stderr): string {
  return stream.isTTY && stream.hasColors()
    ? styleText(format, stripControlCharacters(text))
    : stripControlCharacters(text);
}

/** If `stream` is a terminal, wraps the lines of `text` at word boundaries and keeps their indentation. */
export function wrapText(text: string, stream: NodeJS.WriteStream = process.stderr): string {
  if (!stream.isTTY) return text;
  return text.replace(/^( *)(.+)$/gm, (_, indent: string, line: string) =>
    new Help()
      .boxWrap(line, stream.columns - indent.length - 2)
      .replace(/^/gm, (_start, offset) => indent + (offset ? '  ' : '')),
  );
}

export const CLEAR_LINE = '\r\x1b[2K';
