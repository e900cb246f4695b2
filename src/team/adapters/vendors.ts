const VENDOR_HOSTS: Record<string, string[]> = {
  anthropic: ['api.anthropic.com', 'console.anthropic.com', 'platform.claude.com', 'claude.ai'],
  openai: ['api.openai.com', 'auth.openai.com', 'chatgpt.com'],
  google: ['generativelanguage.googleapis.com'],
  groq: ['api.groq.com'],
  openrouter: ['openrouter.ai'],
  deepseek: ['api.deepseek.com'],
  mistral: ['api.mistral.ai'],
  xai: ['*.x.ai', '*.grok.com'],
  vercel: ['ai-gateway.vercel.sh', 'vercel.com', 'api.vercel.com'],
  'github-copilot': ['*.githubcopilot.com'],
  opencode: ['opencode.ai'],
  cline: ['api.cline.bot'],
  ollama: ['localhost:11434'],
  lmstudio: ['localhost:1234'],
};

const VENDOR_ALIASES: Record<string, string> = {
  'openai-native': 'openai',
  'openai-codex': 'openai',
  gemini: 'google',
  'cline-pass': 'cline',
  'opencode-go': 'opencode',
  'vercel-ai-gateway': 'vercel',
};

const EXTRA_KEY_VARIABLES: Record<string, string[]> = {
  google: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'],
  vercel: ['AI_GATEWAY_API_KEY'],
};

/** Returns the API hosts of the vendor `name`, and the conventional variables for its key and base URL. */
export function getVendor(name: string): { hosts: string[]; variables: string[] } {
  const id = VENDOR_ALIASES[name] ?? name;
  const prefix = id.toUpperCase().replace(/\W/g, '_');
  return {
    hosts: VENDOR_HOSTS[id] ?? [],
    variables: [`${prefix}_API_KEY`, `${prefix}_BASE_URL`, ...(EXTRA_KEY_VARIABLES[id] ?? [])],
  };
}
