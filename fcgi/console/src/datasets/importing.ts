// Sends files to the import route.
import { call, randomId } from '../api/client';
import type { Work } from '../api/job';
import { writeDraft } from '../ui/draft';
import { datasetRoute } from './api';
import { auditName } from './auditing';

export interface ImportOptions {
  skip_bad: boolean;
  type: string;
  ignore_columns: string;
  environment: string;
  command: string;
  renames: [string, string][];
}

export interface Imported {
  dataset: string;
  added: number;
  replaced: number;
  problems: number;
  type: string;
  ignored_columns: string[];
  ignored_files: string[];
  skipped: string[];
  skipped_count: number;
}

export interface Progress {
  name: string;
  file: string;
  sent: number;
  total: number;
  /** The whole of that file has been sent, and the server is at work on it. */
  reading: boolean;
  imported?: Imported;
}

const SNIFFED_BYTES = 4 << 20;

export const totalBytes = (files: File[]): number => files.reduce((sum, file) => sum + file.size, 0);

/** As the server orders the shards of an archive: those that add tests to earlier problems come last. */
export function inReadingOrder(files: File[]): File[] {
  const rank = ({ name }: File) => `${Number(name.startsWith('test_cases_'))}${name}`;
  return files.slice().sort((one, other) => (rank(one) < rank(other) ? -1 : 1));
}

export const suggestedName = (file: File): string => file.name
  .replace(/(\.(jsonl?|ndjson|parquet|zip|kpp|tar|t?gz|bz2|xz))+$/i, '').replace(/-\d+-of-\d+.*$/, '')
  .replace(/[^\w.-]+/g, '-').replace(/^[.-]+|-+$/g, '').slice(0, 127);

/** Those of the first row, where that is plain JSON near the start. They are only offered as choices. */
export async function columnsOf(file: File): Promise<string[]> {
  const start = await file.slice(0, SNIFFED_BYTES).text().catch(() => '');
  for (const text of [start, start.trimStart().split('\n', 1)[0] ?? '']) {
    try {
      const [row] = [JSON.parse(text) as unknown].flat();
      if (row && typeof row === 'object') return Object.keys(row);
    } catch {
      // It is in another form.
    }
  }
  return [];
}

/** Otherwise the browser reports a file that has been saved again as a failure of the network. */
async function requireReadable(file: File): Promise<void> {
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Error(`${file.name} has been changed or moved since it was chosen. Choose it again.`);
  });
}

export const importing = (name: string, mode: string, files: File[], { renames, ...options }: ImportOptions):
Work<Progress> => async (signal, report) => {
  const total = totalBytes(files);
  const upload = randomId();
  const query = {
    ...options,
    mode,
    rename_columns: renames.filter(([from, to]) => from || to).map((pair) => pair.join(':')).join(','),
    // One file needs no `upload`, and then leaves nothing behind if it is cancelled.
    ...(files.length > 1 && { upload, parts: files.length }),
  };
  await Promise.all(files.map(requireReadable));
  for (const [part, file] of files.entries()) {
    const before = totalBytes(files.slice(0, part));
    const at = (sent: number): Progress =>
      ({ name, file: file.name, sent: before + sent, total, reading: sent >= file.size });
    // The route takes 255 bytes of a name, and its end says the most.
    const filename = [...file.name].slice(file.name.match(/^[ -~]*$/) ? -255 : -60).join('');
    const parameters = Object.entries({ ...query, filename, ...(files.length > 1 && { part }) })
      .filter(([, value]) => value !== '').map(([key, value]) => [key, String(value)]);
    report(at(0));
    const reply = await call<Imported & { next_part?: number }>(
      'POST', `${datasetRoute(name)}/import?${new URLSearchParams(parameters)}`,
      { signal, upload: { file, onSent: (sent) => signal.aborted || report(at(sent)) } });
    if (reply.next_part === undefined) {
      report({ ...at(file.size), imported: reply });
      return writeDraft(auditName(reply.dataset), undefined);
    }
    if (reply.next_part !== part + 1) break;
  }
  throw new Error('The server has lost the earlier files, as it does when it restarts. Nothing was changed.');
};
