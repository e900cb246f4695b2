/** Adds a tip to an amount in cents. */
export function withTip(cents, percent) {
  return Math.round(cents * (1 + percent / 100));
}

/** Splits an amount in cents between some people, and returns what each one pays. */
export function split(cents, people) {
  if (!Number.isInteger(people) || people < 1) {
    throw new RangeError('A bill needs at least one person.');
  }
  const share = Math.round(cents / people);
  return Array.from({ length: people }, () => share);
}
