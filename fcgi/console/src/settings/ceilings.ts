import type { Plan } from '../api/types';

interface Ceiling {
  name: Exclude<keyof Plan, 'prepaid'>;
  label: string;
  unit?: string;
  /** Without one, the service's configuration applies. */
  inherits?: boolean;
}

export const CEILINGS: Ceiling[] = [
  { name: 'max_timeout_seconds', label: 'Time limit', unit: 's', inherits: true },
  { name: 'max_memory_mb', label: 'Memory limit', unit: 'MiB', inherits: true },
  { name: 'max_concurrency', label: 'Sandboxes at once', inherits: true },
  { name: 'max_batch_size', label: 'Batch size', inherits: true },
  { name: 'max_sessions', label: 'Sessions', inherits: true },
  { name: 'max_requests_per_minute', label: 'Requests a minute' },
  { name: 'max_monthly_executions', label: 'Executions a month' },
  { name: 'max_monthly_spend_micros', label: 'Spending a month' },
  { name: 'max_storage_mb', label: 'Storage for datasets', unit: 'MiB', inherits: true },
];
