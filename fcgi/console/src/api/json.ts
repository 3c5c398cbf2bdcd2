// JSON whose numbers survive. To a Python program 1.0 is not 1, and 9007199254740993 is not 9007199254740992.

// Firefox and Safari gained these in 2025. Where the browser has them, its own are used.
import 'core-js/modules/es.json.parse';
import 'core-js/modules/es.json.raw-json';
import 'core-js/modules/es.json.stringify';

declare global {
  interface JSON {
    rawJSON(text: string): unknown;
  }
}

/** A number that JavaScript would write differently. String() and JSON.stringify() give it as it was written. */
export class Exact extends Number {
  constructor(private readonly text: string) {
    super(text);
  }

  override toString(): string {
    return this.text;
  }

  override toLocaleString(locales?: string | string[], options?: Intl.NumberFormatOptions): string {
    return new Intl.NumberFormat(locales, options).format(this.text as unknown as number);
  }

  toJSON(): unknown {
    return JSON.rawJSON(this.text);
  }
}

/** Finds every number that may need to be an Exact, and some text too. A reviver makes parsing slow. */
const ODD_NUMBER = /(?:^|[,:[])\s*(?:-0|-?\d+[.eE]|-?\d{16})/;

const keepSource = (_: string, value: unknown, { source = '' }: { source?: string } = {}): unknown =>
  (typeof value === 'number' && source !== String(value) ? new Exact(source) : value);

/** For what users type or upload: JSON.stringify() of the result has every number as it was. Throws SyntaxError. */
export function parseExact(text: string): unknown {
  return JSON.parse(text.replace(/^\uFEFF/, ''), ODD_NUMBER.test(text) ? keepSource : undefined);
}

/** The members of replies that hold a test's own values, at any depth. */
const TEST_DATA = new Set(['args', 'expected', 'answers', 'cases', 'judge', 'test', 'test_info']);

function withPlainFigures(value: unknown): unknown {
  if (value instanceof Exact) return /^-?\d{16,}$/.test(String(value)) ? value : value.valueOf();
  if (typeof value !== 'object' || !value) return value;
  if (Array.isArray(value)) return value.map(withPlainFigures);
  return Object.fromEntries(Object.entries(value as Record<string, unknown>)
    .map(([name, member]) => [name, TEST_DATA.has(name) ? member : withPlainFigures(member)]));
}

/** Large integers and the values of tests are exact. Any other number, such as a score of 1.0, is a plain one. */
export const parseReply = (text: string): unknown => withPlainFigures(parseExact(text));
