import * as z from 'zod/mini';
import { formatList } from '../../common/text/format.ts';
import { defineGroup, defineSetting } from '../define.ts';

/** The `name` of an entry in the registry of integrations. */
export type TrackerName = string;

/** What the settings need from the registry of integrations, which is in a higher layer. */
export interface ServiceCatalog {
  trackerNames: TrackerName[];
  /** The code hosts that work without an entry in `services.sites`. */
  publicHostnames: string[];
}

const urlSchema = z.url({ protocol: /^https?$/ });

export function defineServiceSettings({ trackerNames, publicHostnames }: ServiceCatalog) {
  const trackerSchema = z.enum(trackerNames);
  const siteSchema = z.strictObject({
    service: trackerSchema,
    url: urlSchema,
    api: z.optional(urlSchema),
    tokenVariable: z.optional(z.string()),
    email: z.optional(z.string()),
  });
  return {
    services: defineGroup({
      sites: defineSetting(
        z.array(siteSchema),
        [],
        `Your trackers and code hosts, beyond ${formatList(publicHostnames, 'and')}. A token is sent only to its own site.`,
      ),
      queries: defineSetting(
        z.array(z.strictObject({ source: trackerSchema, name: z.string(), query: z.string() })),
        [],
        'Saved queries for the sidebar, each in its tracker’s own language.',
      ),
    }),
  };
}

export const defineRepositoryServiceSettings = (trackerNames: TrackerName[]) => ({
  trackers: defineSetting(
    z.record(z.string(), z.enum(trackerNames)),
    {},
    'Which tracker a short form means, by its prefix: {ENG: linear, OPS: jira, "#": azure}.',
  ),
});
