import { hasTestFileName, isInTestDirectory } from '../common/test-paths.ts';
import {
  joinAlternatives,
  createFileNamePattern,
  getBaseName,
  DOCUMENT_EXTENSION_PATTERN,
  createDirectoryPattern,
} from './paths.ts';

/** Directories in which "migration" means an upgrade guide or a codemod. */
const NON_DATABASE_DIRECTORY_PATTERN = createDirectoryPattern(
  joinAlternatives`docs? documentation guides? schematics codemods? components`,
);

const SCHEMA_FILE_PATTERN = createFileNamePattern(joinAlternatives`
  [^/]+\.(prisma|dbml|sqlproj|sqm|edmx|xcdatamodeld?(/.*)?) ([^/]*[._-])?(schema|structure|ddl)([._-][^/]*)?\.(sql|cql)
  [^/]+\.ddl (schemas?|ddl)/.+\.(sql|cql) (db|database|drizzle)/(\w+_)?schema\.(rb|[jt]s|hcl) db/schema/[^/]+\.[jt]s
  [vu]\d[\d._]*__[^/]+\.(sql|java|kt) r__[^/]+\.sql [^/]+\.(up|down)\.(sql|cql) (db|database|sql)/(.+/)?\d{3,}[^/]*\.sql
  db[._-]changelog[^/]* [^/]*modelsnapshot\.cs sqitch\.plan (deploy|revert)/[^/]+\.sql atlas\.sum db_schema\.xml
  drizzle/([^/]+\.sql|meta/[^/]+\.json) (liquibase|flyway)/.+\.(sql|xml|ya?ml|json) evolutions/.+\.sql
  (changesets?|upgrades?|dbup)/.+\.sql (db)?scripts/script\d+[^/]*\.sql migrat(e|ions?)\.sql [^/]+--\d[\d.]*\.sql
  resources/(.+/)?change(log|set)s?/.+\.(sql|xml|ya?ml) db/data/\d{8,}_[^/]+\.rb schemas/[^/]+\.[^/]+/\d+\.json`);

const DATABASE_MIGRATION_DIRECTORY_PATTERN = new RegExp(
  `(?:^|/)${joinAlternatives`
    (db|database)/(\w+_)?migrat(e|ion) (db|database)/(changelogs?|changesets?) alembic/(versions|env\.py)
    (migrations?|alembic[^/]*)/versions`}(?:/|$)`,
);
const MIGRATIONS_DIRECTORY_PATTERN = /(?:^|\/)(?:[^/]*[._-]|db|doctrine)?migrations(?:\/(.*)|$)/;
const AMBIGUOUS_DIRECTORY_PATTERN = /(?:^|\/)(?:migration|migrate)\/(.*)/;
const VERSIONED_NAME_PATTERN = /(^|\/)(v|m|version|migration)?_?\d|\d{8}|\d{4}_\d\d_\d\d|\.(sql|cql)$/;
/** The code that runs migrations is often in the same directory. */
const MIGRATION_RUNNER_PATTERN =
  /(^|\/)(\.git\w+|readme[^/]*|[^/]*(runner|utils?|helpers?|types|loader|executor|manager|service|migrator)\.\w+)$/;

const DDL_PATTERN = /^[ \t]*(create|alter|drop)\s+(table|schema|database|(unique\s+)?index)\b/im;

/** Whether `path`, a result of `getPathVariants`, defines or changes a database schema. */
export function isMigration(path: string, content = ''): boolean {
  if (DOCUMENT_EXTENSION_PATTERN.test(path) || /^(docs?|documentation)\//.test(path) || isInTestDirectory(path))
    return false;
  if (hasTestFileName(getBaseName(path)) && !/\.sql$|^\d+_.*\.(py|rb)$/.test(getBaseName(path))) return false;
  if (
    SCHEMA_FILE_PATTERN.test(path) ||
    DATABASE_MIGRATION_DIRECTORY_PATTERN.test(path) ||
    (path.endsWith('.sql') && DDL_PATTERN.test(content))
  )
    return true;

  const [directory, rest = ''] = MIGRATIONS_DIRECTORY_PATTERN.exec(path) ?? [];
  if (NON_DATABASE_DIRECTORY_PATTERN.test(path)) return !!directory && /^\d{4}|\.sql$/.test(rest);
  if (!directory) return VERSIONED_NAME_PATTERN.test(AMBIGUOUS_DIRECTORY_PATTERN.exec(path)?.[1] ?? '');
  if (VERSIONED_NAME_PATTERN.test(rest) || rest === 'env.py') return true;
  // These languages' tools number every migration, so any other module there is ordinary code.
  return !/\.(py|php|rb|exs?)\b/.test(rest) && !MIGRATION_RUNNER_PATTERN.test(rest);
}
