// One episode, followed until its sandboxes are gone.
import { useRef, useState } from 'preact/hooks';
import { call } from '../api/client';
import { useGet } from '../api/hooks';
import { href, useQuery, withQuery } from '../shell/router';
import { Badge } from '../ui/badge';
import { FormDialog } from '../ui/dialog';
import { Loaded, Notice } from '../ui/feedback';
import { moment, money, percent } from '../ui/format';
import { Icon } from '../ui/icon';
import { Card, Fact, Page } from '../ui/layout';
import { Excerpt } from '../ui/table';
import { isChanging, Result } from './facts';
import { useOutput } from './task';
import { Tasks, TASKS_AT_ONCE, type View } from './tasks';
import type { Episode } from './types';

const CLEANUP_NOTES: Record<string, string | undefined> = {
  pending: 'Sandboxes may still exist',
  done: 'Every sandbox is gone',
  failed: 'It is being retried; results are kept',
};

function Code({ episode }: { episode: Episode }) {
  return (
    <Loaded load={useOutput(episode.id, 0)}>
      {({ code }) => (code ? <Excerpt label="Code" text={code} /> : <p class="hint">No code is stored.</p>)}
    </Loaded>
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
