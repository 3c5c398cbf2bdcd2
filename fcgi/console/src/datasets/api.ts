// The routes under datasets/, and the addresses of the pages that show them.
import { call, nullIfMissing, send } from '../api/client';
import { parseExact } from '../api/json';
import type { ProblemId } from '../api/types';
import { href, withQuery } from '../shell/router';

export const NATIVE = 'ProctorDataset';

/** The pause in typing after which the server is asked. */
export const TYPING_MS = 250;

export interface Dataset {
  name: string;
  type: string;
  /** Those that Sandbox Fusion's routes list, of all the `rows`. */
  problems: number;
  rows: number;
  owner: 'account' | 'operator';
}

export interface Listing {
  datasets: Dataset[];
  interrupted_imports: { name: string; problems: number; updated_at: string }[];
  storage: { used_bytes: number; max_bytes: number | null };
}

export interface ListedProblem {
  id: ProblemId;
  prompt: string;
}

export interface ProblemPage {
  problems: ListedProblem[];
  next: string | null;
  exact?: ListedProblem;
}

export type Row = Record<string, unknown>;

export const layoutOf = (type: string): string => (type === NATIVE ? 'Proctor' : type.replace(/Dataset$/, ''));

/** An id goes in the query, here and in the API: a path would not keep `a//b` or `..`. */
export const pageOf = (dataset: string, view?: 'problem' | 'audit' | 'new', id?: ProblemId): string =>
  withQuery(href('datasets', dataset, ...(view ? [view] : [])), { id });

/** A message of the server's, which counts cases and solutions from 0, where the pages count from 1. */
export const inPageTerms = (text: string): string => text.replace(/\b(case|solution)s[.[](\d+)\]?(\.(?=\w))?/g,
  (_, noun: string, index: string, dot?: string) => `${noun} ${Number(index) + 1}${dot ? ', ' : ''}`);

export const datasetRoute = (name: string): string => `datasets/${encodeURIComponent(name)}`;

export const problemRoute = (dataset: string, id: string, query: Record<string, string> = {}): string =>
  `${datasetRoute(dataset)}/problems/-?${new URLSearchParams({ id, ...query })}`;

export const searchRoute = (dataset: string, query: Record<string, string>): string =>
  `${datasetRoute(dataset)}/problems?${new URLSearchParams({ brief: 'true', ...query })}`;

export const findDataset = (name: string, signal?: AbortSignal): Promise<Dataset | null> =>
  call<Dataset>('GET', datasetRoute(name), { signal }).catch(nullIfMissing);

/** Not by call(), which would take a row with the columns `code` and `detail` for a refusal. */
export async function readProblem(dataset: string, id: string, signal?: AbortSignal): Promise<Row> {
  const response = await send('GET', problemRoute(dataset, id, { tests: 'short' }), { signal });
  return parseExact(await response.text()) as Row;
}

/** Resolves unless storing a problem there would replace one, or hide a dataset of the operator's. */
export async function requireVacant(dataset: string, id: string): Promise<void> {
  const found = await findDataset(dataset);
  if (found?.owner === 'operator') throw new Error(`\`${found.name}\` is the operator's dataset. Choose another name.`);
  if (found && await readProblem(dataset, id).catch(nullIfMissing)) {
    throw new Error(`${found.name} has a problem with this id already. Choose another id, or edit that problem.`);
  }
}
