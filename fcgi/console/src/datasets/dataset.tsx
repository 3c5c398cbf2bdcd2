// One dataset: its problems on the left, and one of them to read and answer.
import { useState } from 'preact/hooks';
import { href, navigate, useQuery, withQuery } from '../shell/router';
import { count, plural } from '../ui/format';
import { Icon } from '../ui/icon';
import { Empty, Page } from '../ui/layout';
import { type Dataset, layoutOf, NATIVE, pageOf } from './api';
import { DeleteDataset } from './list';
import { ProblemView } from './problem';
import { ProblemIndex, useSearch } from './search';

function lead({ rows, problems, type, owner }: Dataset): string {
  const split = rows > problems ? `, of which ${count(problems)} are its test split` : '';
  const whose = owner === 'operator' ? ' It is the operator\'s, and read-only.' : '';
  return `${plural(rows, 'problem')} in ${layoutOf(type)}'s layout${split}.${whose}`;
}

export function DatasetPage({ dataset, full }: { dataset: Dataset; full: boolean }) {
  const { name } = dataset;
  const [deleting, setDeleting] = useState(false);
  const search = useSearch(name);
  const first = search.problems?.[0];
  const id = useQuery()[0].get('id') ?? (first && String(first.id));
  const own = full && dataset.owner === 'account';
  return (
    <Page title={name} lead={lead(dataset)} parent={{ href: href('datasets'), title: 'Datasets' }} actions={(
      <>
        {own && dataset.type === NATIVE && (
          <a class="button" href={pageOf(name, 'new')}><Icon name="add" />New problem</a>
        )}
        {own && <a class="button" href={withQuery(href('upload'), { name })}><Icon name="upload" />Upload</a>}
        <a class="button" href={pageOf(name, 'audit')}>Audit</a>
        {own && <button type="button" class="danger" onClick={() => setDeleting(true)}>Delete</button>}
        {full && <a class="button primary" href={withQuery(href('episodes'), { dataset: name })}>Start an episode</a>}
      </>
    )}>
      {dataset.rows ? (
        <div class="browser">
          <ProblemIndex search={search} current={id} />
          {id !== undefined && <ProblemView key={id} dataset={dataset} id={id} full={full} />}
        </div>
      ) : <div class="card"><Empty icon="datasets" title="This dataset is empty" /></div>}
      {deleting && (
        <DeleteDataset name={name} what={`its ${plural(dataset.rows, 'problem')} and their tests`}
          onClose={() => setDeleting(false)} onDone={() => navigate(href('datasets'))} />
      )}
    </Page>
  );
}
