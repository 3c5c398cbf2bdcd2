// An episode's tasks, a page at a time.
import { setQuery } from '../shell/router';
import { Badge } from '../ui/badge';
import { count, plural } from '../ui/format';
import { Card, Empty } from '../ui/layout';
import { CHARGE, type Column, MEASUREMENTS, Table } from '../ui/table';
import { TaskDetails } from './task';
import type { Episode, Task } from './types';

export const TASKS_AT_ONCE = 100;

/** Which tasks are listed. Pages count from 1. */
export interface View {
  failed: boolean;
  page: number;
}

const tasksOf = ({ counts }: Episode, ...words: string[]): number =>
  words.reduce((sum, word) => sum + (counts[word] ?? 0), 0);

const badge = (word: string | null) => (word ? <Badge word={word} /> : <span class="unavailable">none</span>);

const COLUMNS: Column<Task>[] = [
  { title: 'Task', kind: 'text', cell: (task) => String(task.id) },
  { title: 'Verdict', cell: (task) => badge(task.verdict) },
  { title: 'Execution', cell: (task) => badge(task.status) },
  { title: 'Cleanup', cell: (task) => badge(task.cleanup_status) },
  ...MEASUREMENTS,
  CHARGE,
];

function Progress({ episode }: { episode: Episode }) {
  const ended = episode.task_count - tasksOf(episode, 'queued', 'running');
  return (
    <div class="row">
      <span class="hint" role="status">
        {count(ended)} of {plural(episode.task_count, 'task')} ended · {count(tasksOf(episode, 'accepted'))} accepted
      </span>
      <progress aria-label="Tasks ended" max={episode.task_count} value={ended} />
    </div>
  );
}

export function Tasks({ episode, view: { failed, page } }: { episode: Episode; view: View }) {
  const total = episode.task_count - (failed ? tasksOf(episode, 'accepted', 'queued', 'running', 'cancelled') : 0);
  const pages = Math.max(1, Math.ceil(total / TASKS_AT_ONCE));
  const turn = (label: string, to: number) => (
    <button type="button" class="small" disabled={to < 1 || to > pages || to === page}
      onClick={() => setQuery({ page: to > 1 ? to : null })}>{label}</button>
  );
  return (
    <Card title="Tasks" flush actions={<Progress episode={episode} />}>
      <div class="card-body tally">
        <div class="row" role="group" aria-label="Tasks by outcome">
          {Object.entries(episode.counts).sort(([, a = 0], [, b = 0]) => b - a)
            .map(([word, tasks]) => <span class="row"><Badge word={word} />{count(tasks)}</span>)}
        </div>
        <label class="row">
          <input type="checkbox" checked={failed}
            onChange={(event) => setQuery({ failed: event.currentTarget.checked ? 'true' : null, page: null })} />
          Only failures
        </label>
      </div>
      {episode.tasks.length ? (
        <Table key={`${failed} ${episode.tasks[0]?.position}`} label="Tasks" columns={COLUMNS} rows={episode.tasks}
          details={(task) => <TaskDetails episode={episode} task={task} />} />
      ) : <Empty title={total ? 'There is no such page' : 'No task has failed'} />}
      {(pages > 1 || page > 1) && (
        <footer class="card-foot">
          <span class="hint">Page {count(page)} of {count(pages)}</span>
          <div class="row">
            {turn('First', 1)}{turn('Previous', page - 1)}{turn('Next', page + 1)}{turn('Last', pages)}
          </div>
        </footer>
      )}
    </Card>
  );
}
