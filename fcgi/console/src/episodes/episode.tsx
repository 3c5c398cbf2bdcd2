// One episode, followed until its sandboxes are gone.
import { useState } from 'preact/hooks';
import { call, get } from '../api/client';
import { type Load, useAction, useGet, useLoad } from '../api/hooks';
import type { Episode, Task } from '../api/types';
import { href } from '../shell/router';
import { Badge } from '../ui/badge';
import { Loaded, Notice, Problem } from '../ui/feedback';
import { count, moment, money, plural } from '../ui/format';
import { Icon } from '../ui/icon';
import { Card, Fact, Page } from '../ui/layout';
import { CHARGE, type Column, Excerpt, MEASUREMENTS, Table } from '../ui/table';
import { isChanging, Result } from './facts';

const CLEANUP_NOTES: Record<string, string | undefined> = {
  pending: 'Sandboxes may still exist',
  done: 'Every sandbox is gone',
  failed: 'It is being retried; results are kept',
};

const hasEnded = (task: Task): boolean => task.status !== 'queued' && task.status !== 'running';

const badge = (word: string | null) => (word ? <Badge word={word} /> : <span class="unavailable">none</span>);

const COLUMNS: Column<Task>[] = [
  { title: 'Task', cell: (task) => task.id },
  { title: 'Verdict', cell: (task) => badge(task.verdict) },
  { title: 'Execution', cell: (task) => badge(task.status) },
  { title: 'Cleanup', cell: (task) => badge(task.cleanup_status) },
  ...MEASUREMENTS,
  CHARGE,
];

/** Output can be large, so it is left out of the polling and fetched when someone asks to see it. */
function useOutput(episode: Episode, identity = ''): Load<Episode> {
  return useLoad(identity, (signal) => get<Episode>(`episodes/${episode.id}?output=true`, signal));
}

function TaskOutput({ episode, task, index }: { episode: Episode; task: Task; index: number }) {
  const draw = ({ tasks, output_expired }: Episode) => {
    const { message, returned, stdout, stderr, truncated } = tasks[index]?.output ?? {};
    const why = output_expired ? 'The output has expired.'
      : hasEnded(task) ? 'The task wrote nothing, or is hidden.' : 'The task has not ended.';
    return (
      <>
        <Excerpt label="Message" text={message} />
        <Excerpt label="Returned" text={returned} />
        <Excerpt label="Stdout" text={stdout} />
        <Excerpt label="Stderr" text={stderr} />
        {truncated && <p class="hint">Only the start of the output was kept.</p>}
        {!(message || returned || stdout || stderr) && <p class="hint">{why}</p>}
      </>
    );
  };
  return <Loaded load={useOutput(episode, task.status)}>{draw}</Loaded>;
}

function Code({ episode }: { episode: Episode }) {
  return (
    <Loaded load={useOutput(episode)}>
      {({ code }) => (code ? <Excerpt label="Code" text={code} /> : <p class="hint">No code is stored.</p>)}
    </Loaded>
  );
}

function Progress({ episode }: { episode: Episode }) {
  const ended = episode.tasks.filter(hasEnded).length;
  const accepted = episode.tasks.filter((task) => task.verdict === 'accepted').length;
  return (
    <div class="row">
      <span class="hint" role="status">
        {count(ended)} of {plural(episode.task_count, 'task')} ended · {count(accepted)} accepted
      </span>
      <progress aria-label="Tasks ended" max={episode.task_count} value={ended} />
    </div>
  );
}

function Details({ episode }: { episode: Episode }) {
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
      <Card title="Tasks" flush actions={<Progress episode={episode} />}>
        <Table label="Tasks" columns={COLUMNS} rows={episode.tasks}
          details={(task, index) => <TaskOutput episode={episode} task={task} index={index} />} />
      </Card>
      {episode.challenge && (
        <details class="card card-body" onToggle={(event) => setShowsCode(event.currentTarget.open)}>
          <summary>Submitted code</summary>
          {showsCode && <Code episode={episode} />}
        </details>
      )}
    </>
  );
}

export function EpisodePage({ id }: { id: string }) {
  const route = `episodes/${encodeURIComponent(id)}`;
  const load = useGet<Episode>(route, isChanging);
  const cancelling = useAction();
  const episode = load.data;
  const cancel = () => cancelling.run(() => call('POST', `${route}/cancel`).then(load.reload));
  const actions = episode && (episode.finished_at
    ? episode.challenge && <a class="button" href={href('challenges', episode.challenge)}>Open the challenge</a>
    : (
      <button type="button" class="danger" aria-disabled={cancelling.busy || episode.status === 'cancelling'}
        onClick={cancel}><Icon name="stop" />Cancel</button>
    ));
  return (
    <Page title={episode ? `Episode of ${episode.challenge ?? episode.dataset}` : 'Episode'} actions={actions}
      lead={<><span class="id">{id}</span>{episode && ` · started ${moment(episode.created_at)}`}</>}
      parent={{ href: href('episodes'), title: 'Episodes' }}>
      <Problem error={cancelling.error} />
      <Loaded load={load}>{(data) => <Details episode={data} />}</Loaded>
    </Page>
  );
}
