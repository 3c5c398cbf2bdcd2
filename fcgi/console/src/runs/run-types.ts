import type { Execution } from '../api/types';

/** Where a text that is not whole lies in the whole, in bytes. */
export interface Cut {
  start: number;
  end: number;
  bytes: number;
}

type Texts<Name extends string> = Partial<Record<Name, string>> & { cut?: Partial<Record<Name, Cut>> };

export interface KeptCase extends Texts<'input' | 'expected' | 'actual' | 'stdout' | 'stderr' | 'message'> {
  index: number;
  id?: unknown;
  kind?: 'stdin' | 'function' | 'assertion' | 'named';
  hidden?: boolean;
  verdict: string;
  score: number | null;
  execution_time_ms?: number | null;
  memory_used_kb?: number | null;
  exit_code?: number;
  difference?: { line: number; expected_at: number; actual_at: number };
}

type ProgramText = 'code' | 'completion' | 'extracted_code' | 'compile_output' | 'function';

export interface KeptResult extends Texts<ProgramText | 'stdin' | 'stdout' | 'stderr' | 'message'> {
  exit_code?: number;
  cases?: KeptCase[];
}

export interface Run extends Execution {
  not_kept: string | null;
  same_as: string | null;
  operation: string | null;
  request: Record<string, unknown> | null;
  omitted: string[] | null;
  result: KeptResult | null;
}
