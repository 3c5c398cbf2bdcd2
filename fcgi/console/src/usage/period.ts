// Days are UTC, as in the API.

export interface Period {
  from: string;
  to: string;
}

const DAY_MS = 86_400_000;
const day = (time: number): string => new Date(time).toISOString().slice(0, 10);
const lastDays = (days: number) => (): Period => ({ from: day(Date.now() - (days - 1) * DAY_MS), to: day(Date.now()) });
const monthUpTo = (to: string): Period => ({ from: `${to.slice(0, 8)}01`, to });

export const thisMonth = (): Period => monthUpTo(day(Date.now()));

export const PRESETS = new Map<string, () => Period>([
  ['This month', thisMonth],
  ['Last month', () => monthUpTo(day(Date.parse(thisMonth().from) - DAY_MS))],
  ['Last 7 days', lastDays(7)],
  ['Last 30 days', lastDays(30)],
  ['Last 90 days', lastDays(90)],
]);

/** Every day of the period, so that a chart has gaps where nothing ran; nothing if there are too many to draw. */
export function daysOf({ from, to }: Period): string[] | undefined {
  const length = (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;
  return length > 400 ? undefined : Array.from({ length }, (_, index) => day(Date.parse(from) + index * DAY_MS));
}
