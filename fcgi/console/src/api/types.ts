// The replies that the console reads. A measurement or charge that is not known is null.

export type Scope = 'run' | 'full' | 'operator' | 'admin';

export interface Account {
  name: string;
  scope: Scope;
  key: string | null;
}

export interface Key {
  id: string;
  name: string | null;
  scope: Scope;
  created_at: string;
  revoked_at: string | null;
}

export interface Language {
  id: string;
  version: string | null;
  available: boolean;
  message: string | null;
}

export interface Measured {
  execution_time_ms: number | null;
  cpu_time_ms: number | null;
  memory_used_kb: number | null;
}

export interface ExecuteBody {
  language: string;
  code: string;
  stdin?: string;
  ordered?: boolean;
  timeout?: number;
  memory_limit_MB?: number;
}

export interface ExecuteReply extends Measured {
  id: string;
  status: string;
  reason: string | null;
  stdout: string;
  stderr: string;
  exit_code: number | null;
  timeout: number;
  message?: string;
}

export interface Execution extends Measured {
  id: string;
  route: string;
  episode: string | null;
  language: string | null;
  status: string;
  reason: string | null;
  cleanup_status: string;
  charge_micros: number | null;
  created_at: string;
  verdict: string | null;
  score: number | null;
  passed: number | null;
  total: number | null;
  dataset: string | null;
  problem: string | null;
  labels: Record<string, string>;
  kept: boolean;
  replay_of: string | null;
  same_as: string | null;
}

export type ProblemId = string | number;

export interface Totals {
  executions: number;
  errors: number;
  program_errors: number;
  cancelled: number;
  timeouts: number;
  sandbox_errors: number;
  unmeasured: number;
  unpriced: number;
  execution_time_ms: number | null;
  cpu_time_ms: number | null;
  charge_micros: number | null;
}

export interface Report<Group extends string> {
  from: string;
  to: string;
  totals: Totals;
  rows: (Totals & Record<Group, string>)[];
}

export interface Credit {
  amount_micros: number;
  note: string | null;
  created_at: string;
}

export interface Billing {
  prices: Record<'execution_micros' | 'cpu_second_micros' | 'gib_second_micros', number | null>
    & { idle_gib_second_micros?: number };
  balance_micros: number;
  reserved_micros: number;
  monthly_spend_limit_micros: number | null;
  statement: Report<'language'> & { credits: Credit[] };
}

export interface Plan {
  max_timeout_seconds: number | null;
  max_memory_mb: number | null;
  max_concurrency: number | null;
  max_batch_size: number | null;
  max_sessions: number | null;
  max_requests_per_minute: number | null;
  max_monthly_executions: number | null;
  max_monthly_spend_micros: number | null;
  max_storage_mb: number | null;
  prepaid: boolean;
}

export interface Settings {
  allow_new_episodes: boolean;
  max_task_seconds: number;
  monthly_spend_limit_micros: number | null;
  allowed_origins: string[];
  keep: string;
  kept_bytes: number;
  plan: Plan & { max_kept_mb: number; keep_output_seconds: number | null };
}
