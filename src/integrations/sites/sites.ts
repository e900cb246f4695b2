import type { IntegrationContext } from '../context.ts';
import { getIntegration, INTEGRATIONS } from '../registry.ts';
import { createSite, isSameServer, type Site } from './site.ts';

/** Returns the sites in `settings.services.sites`, then the default sites. A service uses its first site by default. */
export function listSites({ settings }: Pick<IntegrationContext, 'settings'>): Site[] {
  const defaultSites = INTEGRATIONS.flatMap((integration) => integration.listDefaultSites());
  const assignedVariables = new Set(defaultSites.map(({ tokenVariables }) => tokenVariables[0]));
  const inheritTokenVariables = (site: Site): string[] => {
    const defaultSite = defaultSites.find((other) => isSameServer(site, other));
    if (defaultSite) return defaultSite.tokenVariables;
    const names = site.definition.credentials.selfHostedTokenVariables ?? [];
    // A token may be sent to one server only.
    if (assignedVariables.has(names[0])) return [];
    assignedVariables.add(names[0]);
    return names;
  };
  const listedSites = settings.services.sites.map(({ service, url, api, tokenVariable, email }) => {
    const integration = getIntegration(service);
    const tokenVariables = tokenVariable ? [tokenVariable] : inheritTokenVariables(createSite(integration, url));
    const site = createSite(integration, url, tokenVariables, api);
    return { ...site, email: email ?? site.email };
  });
  return [...listedSites, ...defaultSites];
}
