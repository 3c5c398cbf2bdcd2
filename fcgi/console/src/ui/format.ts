// Figures as people read them. What is not known is "unavailable", never 0.

export const UNAVAILABLE = 'unavailable';

const known = (format: (value: number) => string) => (value: number | null | undefined): string =>
  (value === null || value === undefined ? UNAVAILABLE : format(value));

const decimal = (value: number, most: number): string => value.toLocaleString('en-US', { maximumFractionDigits: most });

const WHOLE = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

/** An integer above 2^53 comes as an `Exact`, whose digits only String() gives. */
const whole = (value: number): bigint => BigInt(/^-?\d+$/.test(String(value)) ? String(value) : Math.round(value));

export const count = known((value) => WHOLE.format(Number.isFinite(Number(value)) ? whole(value) : value));

export const compact = known((value) => value.toLocaleString('en-US', { notation: 'compact' }));

/** Only none is 0% and only all is 100%, or one failure among thousands would look like a pass. */
export const percent = known((share) => {
  const text = decimal(100 * share, 1);
  if (text === '0' && share > 0) return '<0.1%';
  return text === '100' && share < 1 - 1e-9 ? '>99.9%' : `${text}%`;
});

/** For a column, in which the points should line up. No division: a float would round a large amount. */
export const alignedMoney = known((micros) => {
  const digits = String(whole(micros)).replace('-', '').padStart(7, '0');
  return `${micros < 0 ? '-' : ''}${WHOLE.format(BigInt(digits.slice(0, -6)))}.${digits.slice(-6)}`;
});

/** In the operator's currency, which the API does not name. */
export const money = known((micros) => alignedMoney(micros).replace(/0{1,4}$/, ''));

export const memory = known((kb) => (kb < 1024 ? `${count(kb)} KiB` : `${decimal(kb / 1024, 1)} MiB`));

export const size = known((bytes) => {
  if (bytes < 1024) return plural(bytes, 'byte');
  return bytes < 2 ** 30 ? memory(bytes / 1024) : `${decimal(bytes / 2 ** 30, 1)} GiB`;
});

export const duration = known((ms) => {
  if (ms < 1000) return `${count(ms)} ms`;
  if (ms < 120_000) return `${decimal(ms / 1000, 2)} s`;
  return ms < 7_200_000 ? `${decimal(ms / 60_000, 1)} min` : `${decimal(ms / 3_600_000, 1)} h`;
});

export const plural = (amount: number, noun: string): string => `${count(amount)} ${noun}${amount === 1 ? '' : 's'}`;

/** "wrong_answer" becomes "Wrong answer". */
export const words = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1).replaceAll('_', ' ');

// A time always says its zone. Moments are the reader's own time; days are UTC, as the bill's are.

/** The reader's zone at that time: "UTC", "UTC+2" or "UTC-3:30". */
export function zone(time: string | number = Date.now()): string {
  const west = new Date(time).getTimezoneOffset();
  const minutes = Math.abs(west) % 60;
  return `UTC${west ? `${west > 0 ? '-' : '+'}${Math.floor(Math.abs(west) / 60)}${minutes ? `:${minutes}` : ''}` : ''}`;
}

const clock = (time: string | number): string => new Date(time).toISOString().slice(0, 19).replace('T', ' ');

/** "2026-03-01 01:30:00 UTC+2". */
export function moment(time: string | number): string {
  const at = new Date(time);
  return `${clock(at.getTime() - 60_000 * at.getTimezoneOffset())} ${zone(time)}`;
}

/** For a moment that stands beside billing days, and must be seen to fall within one. */
export const utcMoment = (time: string | number): string => `${clock(time)} UTC`;

/** "2026-02-28 UTC". */
export const date = (time: string | number): string => `${clock(time).slice(0, 10)} UTC`;

/** A value from a test case. */
export const literal = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
