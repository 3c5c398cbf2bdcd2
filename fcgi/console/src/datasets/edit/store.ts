// Storing a problem, and the names of the drafts that go with one.
import { call } from '../../api/client';
import { writeDraft } from '../../ui/draft';
import { inPageTerms, problemRoute } from '../api';
import { auditName } from '../auditing';

export const draftName = (dataset: string, id: string): string => `problem.${dataset}/${id}`;
/** The warnings of the last save, which for a new problem was on another page. */
export const savedName = (dataset: string, id: string): string => `saved.${dataset}/${id}`;

/** Resolves to the server's warnings. */
export async function store(dataset: string, id: string, text: string): Promise<string[]> {
  const reply = await call<{ warnings?: string[] }>('PUT', problemRoute(dataset, id), { text })
    .catch((error: Error) => Promise.reject(Object.assign(error, { message: inPageTerms(error.message) })));
  writeDraft(auditName(dataset, id), undefined);
  return (reply.warnings ?? []).map(inPageTerms);
}
