// JSON that is looked at as text.

/**
 * A regular expression's source for one string, which ends with its line if it is not closed. It is lazy, since a
 * group that repeats for each escape would overflow the stack on a long test.
 */
export const STRING = /"[^\n]*?(?:(?<!\\)(?:\\\\)*"|(?=\n)|$)/.source;

/** Python writes these and the server reads them, though they are not JSON. They become null. */
export const withoutInfinities = (text: string): string =>
  text.replace(new RegExp(`${STRING}|-?Infinity|NaN`, 'g'), (token) => (token.startsWith('"') ? token : 'null'));
