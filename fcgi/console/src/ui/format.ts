// Figures as people read them. What is not known is "unavailable", never 0.

export const UNAVAILABLE = 'unavailable';

const known = (format: (value: number) => string) => (value: number | null | undefined): string =>
  (value === null || value === undefined ? UNAVAILABLE : format(value));

const decimal = (value: number, most: number, least = 0): string =>
  value.toLocaleString('en-US', { minimumFractionDigits: least, maximumFractionDigits: most });

export const count = known((value) => decimal(value, 0));

export const compact = known((value) => value.toLocaleString('en-US', { notation: 'compact' }));

export const percent = known((share) => `${decimal(100 * share, 1)}%`);

/** In the operator's currency, which the API does not name. */
export const money = known((micros) => decimal(micros / 1e6, 6, 2));

/** For a column, in which the points should line up. */
export const alignedMoney = known((micros) => decimal(micros / 1e6, 6, 6));

export const memory = known((kb) => (kb < 1024 ? `${count(kb)} KiB` : `${decimal(kb / 1024, 1)} MiB`));

export const duration = known((ms) => {
  if (ms < 1000) return `${count(ms)} ms`;
  if (ms < 120_000) return `${decimal(ms / 1000, 2)} s`;
  return ms < 7_200_000 ? `${decimal(ms / 60_000, 1)} min` : `${decimal(ms / 3_600_000, 1)} h`;
});

export const plural = (amount: number, noun: string): string => `${count(amount)} ${noun}${amount === 1 ? '' : 's'}`;

/** "wrong_answer" becomes "Wrong answer". */
export const words = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1).replaceAll('_', ' ');

export const moment = (time: string): string => new Date(time).toLocaleString(undefined, {
  month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23',
});

export const date = (time: string): string => new Date(time).toLocaleDateString(undefined, { dateStyle: 'medium' });

/** A value from a test case. */
export const literal = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
