// What GET executions/summary answers.
import { UNAVAILABLE } from '../ui/format';

export interface Counts {
  runs: number;
  failed: number;
  scored: number;
  mean_score: number | null;
  verdicts: Record<string, number | undefined>;
  unjudged: Record<string, number | undefined>;
}

export interface Group extends Counts {
  from?: string;
  to?: string;
  value?: string;
  dataset?: string | null;
}

export interface Summary {
  group_by: string;
  totals: Counts;
  labels: string[];
  period_seconds: number | null;
  groups: number;
  runs_without_value: number;
  runs_not_grouped: number;
  rows: Group[];
}

export const SUMMARY = 'executions/summary';

/** The verdicts that blame the answer, each with its colour. */
export const FAILURES = new Map([
  ['wrong_answer', 'chart-bad'], ['runtime_error', 'chart-crash'], ['compile_error', 'chart-unbuilt'],
  ['patch_error', 'chart-unbuilt'], ['no_code', 'chart-empty'], ['timeout', 'chart-warn'],
  ['memory_limit', 'chart-limit'], ['output_limit', 'chart-limit'],
]);

export const VERDICTS = new Map([
  ['accepted', 'chart-good'], ...FAILURES, ['checker_error', 'chart-tests'], ['sandbox_error', 'chart-ours'],
]);

export const UNJUDGED = new Map([
  ['completed', 'chart-plain'], ['error', 'chart-crash'], ['timeout', 'chart-limit'], ['running', 'accent'],
  ['cancelled', 'edge'], ['sandbox_error', 'chart-ours'],
]);

/** Never rounded to all or nothing. */
export function score(value: number | null): string {
  if (value === null) return UNAVAILABLE;
  return (value > 0 && value < 1 ? Math.min(Math.max(value, .001), .999) : value).toFixed(3);
}

function added(counts: Record<string, number | undefined>[]): Record<string, number> {
  const sums: Record<string, number> = {};
  for (const [name, count = 0] of counts.flatMap((each) => Object.entries(each))) {
    sums[name] = (sums[name] ?? 0) + count;
  }
  return sums;
}

export function joined(groups: Counts[]): Counts {
  const sum = (of: (group: Counts) => number): number => groups.reduce((total, group) => total + of(group), 0);
  const scored = sum((group) => group.scored);
  return {
    runs: sum((group) => group.runs),
    failed: sum((group) => group.failed),
    scored,
    mean_score: scored ? sum((group) => group.scored * (group.mean_score ?? 0)) / scored : null,
    verdicts: added(groups.map((group) => group.verdicts)),
    unjudged: added(groups.map((group) => group.unjudged)),
  };
}
