// Audits problems one by one, in a way that can stop anywhere and go on later without paying twice.
import { ApiError, call, get } from '../api/client';
import type { Work } from '../api/job';
import { type ProblemPage, searchRoute } from './api';

const AT_ONCE = 3;
const PAGE_SIZE = 100;
const BUSY_WAIT_MS = 2000;
const BUSY_TRIES = 30;

export interface Fault {
  kind: string;
  message: string;
}

export interface Solution {
  name: string;
  language: string | null;
  expect: string;
  verdict: string | null;
  as_expected: boolean;
  execution_time_ms: number | null;
  message: string | null;
}

export interface Audit {
  options: { runs?: number; solutions_only: boolean };
  startedAt: number;
  /** The page of the dataset that it has reached, which is null at the end; and what it has done of that page. */
  cursor: string | null;
  done: string[];
  audited: number;
  faulty: number;
  /** Problems that had no solution which could be run. */
  unsolved: number;
  findings: (Fault & { id: string })[];
  /** Only in the audit of one problem. */
  solutions?: Solution[];
}

/** Of its job, and of the draft that keeps its findings. */
export const auditName = (dataset: string, id?: string): string => `audit.${dataset}/${id ?? ''}`;

export const newAudit = (options: Audit['options']): Audit =>
  ({ options, startedAt: Date.now(), cursor: '', done: [], audited: 0, faulty: 0, unsolved: 0, findings: [] });

async function patiently<T>(request: () => Promise<T>, signal: AbortSignal, tries = BUSY_TRIES): Promise<T> {
  try {
    return await request();
  } catch (error) {
    const isBusy = error instanceof ApiError && ['rate_limited', 'queue_full'].includes(error.code ?? '');
    if (!isBusy || !tries) throw error;
  }
  await new Promise((resolve) => {
    setTimeout(resolve, BUSY_WAIT_MS);
    signal.addEventListener('abort', resolve, { once: true });
  });
  return patiently(request, signal, tries - 1);
}

/** A refusal that is about one problem must not keep the others from being audited. */
function asFinding(error: unknown): { faults: Fault[]; solutions: Solution[] } {
  if (!(error instanceof ApiError && [400, 404, 409].includes(error.status))) throw error;
  return { faults: [{ kind: 'unjudged', message: error.message }], solutions: [] };
}

/** Of the whole dataset, unless `only` is an id. `save` gets each new state. */
export const auditing = (dataset: string, only: string | undefined, from: Audit, save: (audit: Audit) => void):
Work<null> => async (signal, report) => {
  let audit = from;
  const advance = (changes: Partial<Audit>): void => {
    report(null);
    save(audit = { ...audit, ...changes });
  };
  const examine = async (id: string): Promise<void> => {
    const body = { dataset, problem: id, ...audit.options };
    const request = () => call<{ faults: Fault[]; solutions: Solution[] }>('POST', 'audit', { body, signal });
    const { faults, solutions } = await patiently(request, signal).catch(asFinding);
    advance({
      done: [...audit.done, id],
      audited: audit.audited + 1,
      faulty: audit.faulty + Number(faults.length > 0),
      unsolved: audit.unsolved + Number(solutions.every(({ verdict }) => !verdict)),
      findings: [...audit.findings, ...faults.map((fault) => ({ ...fault, id }))],
      solutions: only === undefined ? undefined : solutions,
    });
  };
  const nextPage = (cursor: string): Promise<ProblemPage> => (only === undefined
    ? patiently(() => get(searchRoute(dataset, { cursor, limit: String(PAGE_SIZE) }), signal), signal)
    : Promise.resolve({ problems: [{ id: only, prompt: '' }], next: null }));

  advance({});
  while (audit.cursor !== null) {
    const { problems, next } = await nextPage(audit.cursor);
    const waiting = problems.map(({ id }) => String(id)).filter((id) => !audit.done.includes(id));
    // After a refusal, those under way are charged all the same, so they are waited for.
    const lanes = await Promise.allSettled(Array.from({ length: AT_ONCE }, async () => {
      for (let id; (id = waiting.shift()) !== undefined;) {
        await examine(id).catch((error: unknown) => {
          waiting.length = 0;
          throw error;
        });
      }
    }));
    for (const lane of lanes) if (lane.status === 'rejected') throw lane.reason;
    advance({ cursor: next, done: [] });
  }
};
