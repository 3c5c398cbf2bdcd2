import { useGet, usePaged } from '../api/hooks';
import { href, useQuery, withQuery } from '../shell/router';
import { Badge } from '../ui/badge';
import { Loaded } from '../ui/feedback';
import { count, moment } from '../ui/format';
import { Icon } from '../ui/icon';
import { Card, Empty, Page } from '../ui/layout';
import { CHARGE, type Column, Pager, Table } from '../ui/table';
import { NEW } from './edit';
import { ChallengeFacts, isChanging, Result } from './facts';
import { DatasetEpisodePage } from './of-dataset';
import type { ChallengeSummary, EpisodeSummary } from './types';

const COLUMNS: Column<EpisodeSummary>[] = [
  {
    title: 'Episode of',
    cell: ({ id, challenge, dataset }) => <a href={href('episodes', id)}>{challenge ?? dataset}</a>,
  },
  { title: 'Result', cell: (episode) => <Result episode={episode} /> },
  { title: 'Execution', cell: (episode) => <Badge word={episode.status} /> },
  { title: 'Cleanup', cell: (episode) => <Badge word={episode.cleanup_status} /> },
  { title: 'Started', cell: (episode) => moment(episode.created_at) },
  { title: 'Id', cell: ({ id }) => <span class="id">{id}</span> },
  { title: 'Tasks', kind: 'number', cell: (episode) => count(episode.task_count) },
  CHARGE,
];

function Challenges({ challenges }: { challenges: ChallengeSummary[] }) {
  if (!challenges.length) {
    return (
      <div class="card">
        <Empty icon="episodes" title="No challenges yet">
          A challenge is a stored list of tasks. Choose New challenge to start from an example.
        </Empty>
      </div>
    );
  }
  return (
    <div class="challenges">
      {challenges.map((challenge) => (
        <Card key={challenge.name} title={challenge.title || challenge.name} actions={(
          <a class="button small" href={href('challenges', challenge.name)} aria-label={`Open ${challenge.name}`}>
            Open
          </a>
        )}>
          <ChallengeFacts challenge={challenge} />
        </Card>
      ))}
    </div>
  );
}

function Overview() {
  const load = useGet<{ challenges: ChallengeSummary[] }>('challenges');
  const episodes = usePaged<EpisodeSummary>('episodes', 20, isChanging);
  return (
    <Page title="Episodes" lead="An episode judges a challenge's answer or a dataset's completions in the background."
      actions={(
        <>
          <a class="button" href={withQuery(href('episodes'), { dataset: 'starter' })}>Judge a dataset</a>
          <a class="button primary" href={href('challenges', NEW)}><Icon name="add" />New challenge</a>
        </>
      )}>
      <Loaded load={load}>{({ challenges }) => <Challenges challenges={challenges} />}</Loaded>
      <Card title="Recent episodes" flush actions={<Pager {...episodes} />}>
        <Loaded load={episodes}>
          {(rows) => (rows.length
            ? <Table label="Episodes" columns={COLUMNS} rows={rows} />
            : <Empty title="No episodes yet">Open a challenge, or judge a dataset, to start one.</Empty>)}
        </Loaded>
      </Card>
    </Page>
  );
}

export function EpisodesPage() {
  const dataset = useQuery()[0].get('dataset');
  return dataset ? <DatasetEpisodePage name={dataset} /> : <Overview />;
}
