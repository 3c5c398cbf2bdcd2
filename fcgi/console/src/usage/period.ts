// Days are UTC, as in the API.

export interface Period {
  from: string;
  to: string;
}

const DAY_MS = 86_400_000;
const day = (time: number): string => new Date(time).toISOString().slice(0, 10);
const lastDays = (days: number) => (): Period => ({ from: day(Date.now() - (days - 1) * DAY_MS), to: day(Date.now()) });
const monthUpTo = (to: string): Period => ({ from: `${to.slice(0, 8)}01`, to });

const thisMonth = (): Period => monthUpTo(day(Date.now()));

/** By their names in the address. */
export const PRESETS = new Map<string, () => Period>([
  ['this_month', thisMonth],
  ['last_month', () => monthUpTo(day(Date.parse(thisMonth().from) - DAY_MS))],
  ['last_7_days', lastDays(7)],
  ['last_30_days', lastDays(30)],
  ['last_90_days', lastDays(90)],
]);

export const CUSTOM = 'custom';

/** What `?period=NAME` or `?from=DAY&to=DAY` stands for. The server says so if a day is not one. */
export function periodOf(query: URLSearchParams): Period & { name: string } {
  const [from, to, name] = ['from', 'to', 'period'].map((each) => query.get(each));
  const preset = PRESETS.get(name ?? '');
  if (from || to) return { ...monthUpTo(to || thisMonth().to), ...from && { from }, name: CUSTOM };
  return name && preset ? { ...preset(), name } : { ...thisMonth(), name: 'this_month' };
}

export const queryOf = ({ from, to }: Period): string => new URLSearchParams({ from, to }).toString();

export const periodText = ({ from, to }: Period): string => `${from} to ${to}, in UTC`;

/** Every day of the period, so that a chart has gaps where nothing ran; nothing if there are too many to draw. */
export function daysOf({ from, to }: Period): string[] | undefined {
  const length = (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;
  return length > 400 ? undefined : Array.from({ length }, (_, index) => day(Date.parse(from) + index * DAY_MS));
}
