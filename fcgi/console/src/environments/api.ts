import { useJob } from '../api/job';

export interface Recipe {
  language?: string;
  packages?: string[];
  setup?: string;
  timeout?: number | string;
  memory_limit_MB?: number | string;
  /** Base64, by path. */
  files: Record<string, string>;
  omitted_files: string[];
}

export interface Environment {
  name: string;
  status: 'building' | 'ready' | 'failed';
  usable: boolean;
  image: string | null;
  shared: boolean;
  size_bytes: number;
  created_at: string;
  log?: string;
  recipe?: Recipe;
}

export const environmentRoute = (name: string): string => `environments/${encodeURIComponent(name)}`;

/** A build lasts only as long as its request. It reports its outcome. */
export const useBuild = (name: string) => useJob<Environment>(`environment.${name}`);

/** A badge's "failed" is a failure of the service, which a build's is not. */
export const statusOf = ({ status }: Environment): string => (status === 'failed' ? 'build_failed' : status);
