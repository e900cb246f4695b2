import * as z from 'zod/mini';

/** Defines a setting with the default `value`. The editor and the JSON schema show `description`. */
export function defineSetting<T extends z.ZodMiniType>(
  schema: T,
  value: z.util.NoUndefined<z.output<T>>,
  description: string,
) {
  const withDefault = z._default(schema, value);
  z.globalRegistry.add(withDefault, { description });
  return withDefault;
}

/** Defines the settings under one key. Each is optional, and an unknown key is an error. */
export function defineGroup<Shape extends z.core.$ZodLooseShape>(shape: Shape) {
  const schema = z.strictObject(shape);
  return z.prefault(schema, {} as z.util.NoUndefined<z.input<typeof schema>>);
}
