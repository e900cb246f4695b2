/** The character range of a secret value in a text. */
export interface SecretSpan {
  kind: string;
  start: number;
  end: number;
}
