// JSON that is looked at as text.

/**
 * A regular expression's source for one string, which ends with its line if it is not closed. It is lazy, since a
 * group that repeats for each escape would overflow the stack on a long test.
 */
export const STRING = /"[^\n]*?(?:(?<!\\)(?:\\\\)*"|(?=\n)|$)/.source;

/** Python writes these and the server reads them, though they are not JSON. They become null. */
export const withoutInfinities = (text: string): string =>
  text.replace(new RegExp(`${STRING}|-?Infinity|NaN`, 'g'), (token) => (token.startsWith('"') ? token : 'null'));

/** The text of each item of an array, or of each key and value of an object, in turn. */
export function partsOf(json: string): string[] {
  const parts = [];
  let [depth, start] = [0, 0];
  for (const { 0: token, index } of json.matchAll(new RegExp(`${STRING}|[{}[\\],:]`, 'g'))) {
    if (depth === 1 && '}],:'.includes(token)) parts.push(json.slice(start, index).trim());
    depth += Number('{['.includes(token)) - Number('}]'.includes(token));
    if (depth === 1 && '{[,:'.includes(token)) start = index + 1;
  }
  return parts.filter(Boolean);
}

export function membersOf(json: string): Map<string, string> {
  const parts = partsOf(json);
  return new Map(parts.flatMap((key, at) => (at % 2 ? [] : [[JSON.parse(key) as string, parts[at + 1] ?? 'null']])));
}
