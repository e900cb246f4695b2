import type { Policy } from '../../guard/policy.ts';
import { TermMatches } from '../catalog/term-bags.ts';
import type { Catalog } from '../catalog/catalog.ts';
import { getRow } from '../catalog/rows.ts';
import { FileKind, createSourcePredicate } from '../file-kinds.ts';
import { hasSecretAlias } from '../secret-aliases.ts';
import { findMentions, type FileMention } from './mentions.ts';
import { parseQuery, type TicketQuery, type TicketText } from './query.ts';

/** The matches of a ticket's terms in each field of a catalog. */
export interface TicketMatches {
  catalog: Catalog;
  query: TicketQuery;
  content: TermMatches;
  names: TermMatches;
  exact: TermMatches;
  pathTerms: TermMatches;
  messages: TermMatches;
  mentions: FileMention[];
  /** Each term's query weight multiplied by its inverse document frequency in `content`. */
  termWeights: number[];
  isSource: (file: number) => boolean;
  /** False for a secret file, and for a document that is a copy of the ticket. */
  isEligible: (file: number) => boolean;
}

const TICKET_COPY_THRESHOLD = 0.8;

export function matchTicket(catalog: Catalog, ticket: TicketText, policy: Policy): TicketMatches {
  const query = parseQuery(ticket);
  const isSource = createSourcePredicate(catalog.kinds);
  const content = new TermMatches(catalog.words, query.termIndex, isSource);
  const isTicket = (file: number) =>
    catalog.kinds[file] === FileKind.document &&
    content.getTermIndices(file).length >=
      Math.max(query.usages.length * TICKET_COPY_THRESHOLD, (getRow(catalog.words, file).length - 1) / 2);
  return {
    catalog,
    query,
    content,
    names: new TermMatches(catalog.names, query.termIndex, isSource),
    exact: new TermMatches(catalog.exact, query.exactTermIndex, isSource),
    pathTerms: new TermMatches(catalog.pathWords, query.termIndex, isSource),
    messages: new TermMatches(catalog.history.messages, query.termIndex),
    mentions: findMentions(query.text, catalog.paths),
    termWeights: content.weighTerms(query.weights),
    isSource,
    isEligible: (file) => !hasSecretAlias(catalog.paths[file]!, catalog.links, policy) && !isTicket(file),
  };
}
