import type { Plan } from '../api/types';

export interface ManagedAccount extends Plan {
  id: string;
  name: string;
  created_at: string;
  disabled: boolean;
  isolation: string;
  balance_micros: number;
  monthly_executions: number;
  monthly_spend_micros: number;
}

/** A browser would drop the names `.` and `..` from the path. */
export const routeOf = (name: string): string => `accounts/${encodeURIComponent(name.replace(/^\.\.?$/, '~$&'))}`;

export interface Share {
  requests: number;
  running: number;
  queued: number;
  sessions: number;
  background_queued: number;
  background_running: number;
}

export interface FleetNode {
  name: string;
  state: string;
  running: number;
  cpus: number;
  memory_mb: number;
  gpus: number;
  languages: number;
  isolation: string[];
  message: string | null;
}

export interface ServiceLoad extends Share {
  ready: boolean;
  message: string | null;
  cpus: number;
  busy_cpus: number;
  memory_mb: number;
  used_memory_mb: number;
  max_sandboxes: number;
  max_waiting: number;
  accounts: (Share & { name: string })[];
  fleet: { broker_connected: boolean; redeliveries: number; abandoned_steps: number; nodes: FleetNode[] } | null;
}

export interface Change {
  id: string;
  created_at: string;
  actor: Record<'account' | 'key' | 'user' | 'sudo_user', string | null>;
  action: string;
  account: string;
  key: string | null;
  before: Record<string, unknown> | null;
  after: Record<string, unknown>;
  note: string | null;
}
