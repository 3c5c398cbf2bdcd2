// Numbers as people type and paste them. What could be read in two ways is refused, never guessed.
import { Exact } from '../api/json';
import { alignedMoney } from './format';

/** Both are absent for an empty field. */
export interface Reading<T> {
  value?: T;
  error?: string;
}

const LARGEST = 2n ** 63n - 1n;

/** Thousands, or lakhs and crores, that one and the same mark sets apart. */
const GROUPED = /^[1-9]\d{0,2}([ ,.'_])(?:\d{2,3}\1)*\d{3}$/;

/** Undoes what keyboards and word processors do to digits, spaces and signs. */
const plain = (text: string): string => text
  .replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize('NFKC'))
  .replace(/\p{Cf}/gu, '').replace(/\s+/g, ' ').replaceAll('\u2019', '\'').replaceAll('\u2212', '-').trim();

/** Two places at least, and never three, which could be taken for thousands. */
const unambiguous = (whole: string, fraction: string): string =>
  `${whole}.${fraction.replace(/0+$/, '').padEnd(2, '0').replace(/^\d{3}$/, whole === '0' ? '$&' : '$&0')}`;

/** The digits before and after the decimal mark, or the reason why they cannot be told. */
function split(digits: string, places: number): [string, string] | string {
  const [, head = '', mark, tail = ''] = /^(.*)([.,])(\d*)$/.exec(digits) ?? [];
  const bare = (whole: string) => whole.replace(/\D/g, '');
  if (GROUPED.test(digits)) {
    // Where no fraction is allowed, "1,024" has one meaning.
    if (!mark || /\D/.test(head) || (mark === ',' && !places)) return [bare(digits), ''];
    const orElse = places ? ` or ${unambiguous(head, tail)}` : '';
    return `"${digits}" could be read in two ways. Type ${head}${tail}${orElse}.`;
  }
  if (/^\d+$/.test(digits)) return [digits, ''];
  const isWhole = /^\d*$/.test(head) || GROUPED.test(head);
  if (mark && (head || tail) && isWhole && !head.includes(mark)) return [bare(head), tail];
  return `This is not a number. Type one such as ${places ? '10.50' : '250'}.`;
}

/** The number times 10 to the power of `places`, worked out on its digits. */
function readScaled(text: string, places: number, signed: boolean): Reading<bigint> {
  if (!text) return {};
  const parts = split(text.replace(/^[-+] ?/, ''), places);
  if (typeof parts === 'string') return { error: parts };
  const fraction = parts[1].replace(/0+$/, '');
  if (fraction.length > places) {
    return { error: places ? `Type at most ${places} decimal places.` : 'Type a whole number.' };
  }
  const size = BigInt(parts[0] + fraction.padEnd(places, '0'));
  if (size > LARGEST) return { error: 'This number is too large.' };
  if (!text.startsWith('-')) return { value: size };
  return signed ? { value: -size } : { error: 'Type a number that is not negative.' };
}

/** An `Exact` where a number would round it, as in the API's replies. */
function narrowed({ value, error }: Reading<bigint>): Reading<number> {
  if (value === undefined) return { error };
  return { value: Number.isSafeInteger(Number(value)) ? Number(value) : new Exact(String(value)) as unknown as number };
}

export const readWhole = (text: string): Reading<number> => narrowed(readScaled(plain(text), 0, false));

/** Seconds, scores and the like. */
export function readDecimal(text: string): Reading<number> {
  const { value, error } = readScaled(plain(text), 9, false);
  return { value: value === undefined ? undefined : Number(`${value}e-9`), error };
}

/** In micros. The sign of a cent is not dropped like the others, since it changes the amount. */
export function readAmount(text: string, signed = false): Reading<number> {
  const whole = plain(text);
  const amount = whole.replace(/^([-+]?)(?![¢￠])\p{Sc} ?(?=.)|(?<=\d) ?(?![¢￠])\p{Sc}$/u, '$1');
  return narrowed(readScaled(amount, 6, signed));
}

/** What a field starts with, so that `readAmount` gives the same micros back. */
export function amountText(micros: number): string {
  const [whole = '', fraction = ''] = alignedMoney(micros).replaceAll(',', '').split('.');
  return unambiguous(whole, fraction);
}

/** The same for `readDecimal`. */
export const decimalText = (value: number): string => value
  .toLocaleString('en-US', { useGrouping: false, maximumFractionDigits: 9 }).replace(/^[1-9]\d{0,2}\.\d{3}$/, '$&0');
