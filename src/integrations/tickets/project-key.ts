/** The source of a pattern for keys that start with a project prefix, such as `ENG-12`. */
export const PROJECT_KEY_PATTERN = '[A-Z][A-Z0-9_]*-\\d+';
