import type { Totals } from '../api/types';

export interface Outcome {
  label: string;
  /** The name of a colour in styles/tokens.css. */
  colour: string;
  of: (totals: Totals) => number;
}

export const PROGRAM_OUTCOMES: Outcome[] = [
  { label: 'Completed', colour: 'chart-good', of: (t) => t.executions - t.errors - t.timeouts - t.sandbox_errors },
  { label: 'Program errors', colour: 'chart-bad', of: (totals) => totals.program_errors },
  { label: 'Timeouts', colour: 'chart-warn', of: (totals) => totals.timeouts },
];

export const SANDBOX_ERRORS: Outcome = {
  label: 'Sandbox errors', colour: 'chart-ours', of: (totals) => totals.sandbox_errors,
};

export const CANCELLED: Outcome = { label: 'Cancelled', colour: 'edge', of: (totals) => totals.cancelled };

export const OUTCOMES = [...PROGRAM_OUTCOMES, CANCELLED, SANDBOX_ERRORS];
