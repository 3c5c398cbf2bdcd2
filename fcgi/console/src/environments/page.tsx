import { useGet } from '../api/hooks';
import { href, useQuery, withQuery } from '../shell/router';
import { Badge } from '../ui/badge';
import { Loaded } from '../ui/feedback';
import { moment, plural, size } from '../ui/format';
import { Icon } from '../ui/icon';
import { Card, Empty, Page } from '../ui/layout';
import { type Column, Table } from '../ui/table';
import { type Environment, statusOf } from './api';
import { BuildPage } from './build';
import { EnvironmentPage } from './environment';

const COLUMNS: Column<Environment>[] = [
  { title: 'Name', kind: 'text', cell: ({ name }) => <a href={href('environments', name)}>{name}</a> },
  { title: 'Latest build', cell: (each) => <Badge word={statusOf(each)} /> },
  { title: 'Usable', cell: ({ usable }) => (usable ? 'Yes' : 'No') },
  { title: 'Owner', cell: ({ shared }) => (shared ? 'The operator' : 'This account') },
  { title: 'Started', cell: (each) => moment(each.created_at) },
  { title: 'Size', kind: 'number', cell: (each) => size(each.size_bytes) },
];

function EnvironmentList({ full }: { full: boolean }) {
  const load = useGet<{ environments: Environment[] }>('environments',
    ({ environments }) => environments.some(({ status }) => status === 'building'));
  return (
    <Page title="Environments" lead="Packages and files that are prepared once, for any number of jobs to run in."
      actions={full && (
        <a class="button primary" href={withQuery(href('environments'), { new: 1 })}>
          <Icon name="add" />New environment
        </a>
      )}>
      <Loaded load={load}>
        {({ environments }) => (environments.length ? (
          <Card title={plural(environments.length, 'environment')} flush>
            <Table label="Environments" columns={COLUMNS} rows={environments} />
          </Card>
        ) : (
          <div class="card">
            <Empty icon="environments" title="No environments yet">
              A job, a session or a problem names one in <code>environment</code>, and finds its files in /work.
            </Empty>
          </div>
        ))}
      </Loaded>
    </Page>
  );
}

export function EnvironmentsPage({ name, view, full }: { name?: string; view?: string; full: boolean }) {
  const isNew = useQuery()[0].has('new');
  if (full && (name === undefined ? isNew : view === 'build')) return <BuildPage key={name} name={name} />;
  return name === undefined ? <EnvironmentList full={full} /> : <EnvironmentPage key={name} name={name} full={full} />;
}
