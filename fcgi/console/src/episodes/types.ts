// Challenges and episodes, as the API gives them.
import type { Measured, ProblemId } from '../api/types';

export interface ChallengeSummary {
  name: string;
  title: string | null;
  runtime: string | null;
  task_seconds?: number | null;
  task_count: number;
  pass_score: number;
  available: boolean;
  runtime_message: string | null;
  account_message: string | null;
  max_price_micros: number | null;
}

export interface Challenge extends ChallengeSummary {
  function?: string | null;
  languages?: string[] | null;
}

export interface EpisodeSummary {
  id: string;
  challenge: string | null;
  dataset: string | null;
  status: string;
  cleanup_status: string;
  score: number | null;
  passed: boolean | null;
  task_count: number;
  charge_micros: number | null;
  max_price_micros: number | null;
  output_expired: boolean;
  created_at: string;
  finished_at: string | null;
}

export interface TaskOutput {
  stdout?: string;
  stderr?: string;
  returned?: string;
  output_file?: string;
  answer?: string;
  exit_code?: number;
  signal?: number;
  difference?: { line: number };
  case?: number;
  stdin?: string;
  args?: string;
  test?: string;
  expected?: string;
  extracted_code?: string;
  hidden?: boolean;
  message?: string;
  truncated?: boolean;
}

export interface Task extends Measured {
  id: ProblemId;
  position: number;
  status: string;
  verdict: string | null;
  score: number | null;
  execution: string | null;
  cleanup_status: string | null;
  charge_micros: number | null;
  output?: TaskOutput | null;
}

export interface Episode extends EpisodeSummary {
  code?: string | null;
  counts: Record<string, number | undefined>;
  groups?: { id: ProblemId; score: number | null }[];
  tasks: Task[];
}
