import type { HunkComment } from '../schema/shared.ts';

/** The comments of the first release have no `id`. */
export const getCommentId = ({ id, path, text }: HunkComment): string => id ?? `${path} ${text}`;
