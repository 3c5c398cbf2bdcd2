// One episode, followed until its sandboxes are gone.
import { useRef, useState } from 'preact/hooks';
import { call } from '../api/client';
import { useGet } from '../api/hooks';
import { href, setQuery, useQuery, withQuery } from '../shell/router';
import { Badge } from '../ui/badge';
import { FormDialog } from '../ui/dialog';
import { Loaded, Notice } from '../ui/feedback';
import { count, moment, money, percent, plural } from '../ui/format';
import { Icon } from '../ui/icon';
import { Card, Empty, Fact, Page } from '../ui/layout';
import { CHARGE, type Column, Excerpt, MEASUREMENTS, Table } from '../ui/table';
import { isChanging, Result } from './facts';
import { TaskDetails, useOutput } from './task';
import type { Episode, Task } from './types';

const TASKS_AT_ONCE = 100;

const CLEANUP_NOTES: Record<string, string | undefined> = {
  pending: 'Sandboxes may still exist',
  done: 'Every sandbox is gone',
  failed: 'It is being retried; results are kept',
};

/** Which tasks are listed. Pages count from 1. */
interface View {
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

function Code({ episode }: { episode: Episode }) {
  return (
    <Loaded load={useOutput(episode.id, 0)}>
      {({ code }) => (code ? <Excerpt label="Code" text={code} /> : <p class="hint">No code is stored.</p>)}
    </Loaded>
  );
}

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

function Tasks({ episode, view: { failed, page } }: { episode: Episode; view: View }) {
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

function Details({ episode, view }: { episode: Episode; view: View }) {
  const [showsCode, setShowsCode] = useState(false);
  return (
    <>
      <dl class="tiles">
        <Fact label="Execution" note={episode.finished_at ? `Ended ${moment(episode.finished_at)}` : 'In progress'}>
          <Badge word={episode.status} />
        </Fact>
        <Fact label="Cleanup" note={CLEANUP_NOTES[episode.cleanup_status]}>
          <Badge word={episode.cleanup_status} />
        </Fact>
        <Fact label="Result"><Result episode={episode} /></Fact>
        <Fact label="Charge" note={episode.max_price_micros !== null && `At most ${money(episode.max_price_micros)}`}>
          {money(episode.charge_micros)}
        </Fact>
      </dl>
      {episode.status === 'failed' && (
        <Notice tone="ours">The sandbox failed, not the answer. Attempts that it failed are not charged.</Notice>
      )}
      {episode.status === 'cancelled' && (
        <Notice tone="plain">A cancelled episode has no score. The tasks that had ended keep their verdicts.</Notice>
      )}
      {episode.groups && (
        <Card title="Groups">
          <dl class="facts">
            {episode.groups.map(({ id, score }) => <Fact label={String(id)}>{percent(score)}</Fact>)}
          </dl>
        </Card>
      )}
      <Tasks episode={episode} view={view} />
      {episode.challenge && (
        <details class="card card-body" onToggle={(event) => setShowsCode(event.currentTarget.open)}>
          <summary>Submitted code</summary>
          {showsCode && <Code episode={episode} />}
        </details>
      )}
    </>
  );
}

function Again({ episode: { challenge, dataset } }: { episode: Episode }) {
  return challenge ? <a class="button" href={href('challenges', challenge)}>Open the challenge</a>
    : <a class="button" href={withQuery(href('episodes'), { dataset })}>Start another</a>;
}

export function EpisodePage({ id }: { id: string }) {
  const [query] = useQuery();
  const page = Number(/^[1-9]\d{0,5}$/.exec(query.get('page') ?? '')?.[0] ?? 1);
  const view = { failed: query.get('failed') === 'true', page };
  const route = `episodes/${encodeURIComponent(id)}`;
  const load = useGet<Episode>(
    `${route}?failed=${view.failed}&offset=${(view.page - 1) * TASKS_AT_ONCE}&limit=${TASKS_AT_ONCE}`, isChanging);
  // What is on the page stays while another part of the list loads.
  const latest = useRef<Episode>();
  const episode = latest.current = load.data ?? latest.current;
  const [cancelling, setCancelling] = useState(false);
  const cancel = async (): Promise<void> => {
    await call('POST', `${route}/cancel`);
    setCancelling(false);
    load.reload();
  };
  const actions = episode && (episode.finished_at ? <Again episode={episode} /> : (
    <button type="button" class="danger" disabled={episode.status === 'cancelling'} onClick={() => setCancelling(true)}>
      <Icon name="stop" />Cancel
    </button>
  ));
  return (
    <Page title={episode ? `Episode of ${episode.challenge ?? episode.dataset}` : 'Episode'} actions={actions}
      lead={<><span class="id">{id}</span>{episode && ` · started ${moment(episode.created_at)}`}</>}
      parent={{ href: href('episodes'), title: 'Episodes' }}>
      <Loaded load={{ ...load, data: episode }}>{(data) => <Details episode={data} view={view} />}</Loaded>
      {cancelling && !episode?.finished_at && (
        <FormDialog title="Stop this episode?" verb="Stop episode" danger submit={cancel}
          onClose={() => setCancelling(false)}>
          <p>It gets no score and cannot be resumed. Tasks that have ended keep their verdicts and their charges.</p>
        </FormDialog>
      )}
    </Page>
  );
}
