const INSPECTION_PROGRAM_PATTERN =
  /^(cd|pwd|ls|tree|find|cat|head|tail|nl|wc|e?grep|rg|sed|awk|cut|sort|uniq|tr|echo|diff|git (log|show|diff|blame|grep|status|ls-files))(\s|$)/;
const QUOTED_TEXT_PATTERN = /'[^']*'|"(?:\\.|[^"\\$`])*"/g;
/** Matches a mention of installed packages, and a way to start another program. */
const DEPENDENCY_USE_PATTERN = /node_modules|venv|site-packages|vendor|\$\(|`|-exec\b/;

/** Whether `command` only reads the project's own files, so that it need not wait for the dependencies to be installed. */
export const isInspectionCommand = (command: string): boolean =>
  !DEPENDENCY_USE_PATTERN.test(command) &&
  command
    .replace(QUOTED_TEXT_PATTERN, 'text')
    .split(/&&|[|;\n]+|&(?!\d)/)
    .every((part) => !part.trim() || INSPECTION_PROGRAM_PATTERN.test(part.trim()));
