// Chooses among the pages under /console/datasets.
import { useGet } from '../api/hooks';
import { href, useQuery } from '../shell/router';
import { Loaded } from '../ui/feedback';
import { Empty, Page } from '../ui/layout';
import { type Dataset, datasetRoute, pageOf } from './api';
import { AuditPage } from './audit';
import { DatasetPage } from './dataset';
import { NewProblemPage } from './edit/new';
import { ProblemPage } from './edit/page';
import { DatasetList } from './list';

function Named({ name, view, full }: { name: string; view?: string; full: boolean }) {
  const load = useGet<Dataset>(datasetRoute(name));
  const id = useQuery()[0].get('id') ?? undefined;
  const dataset = load.data;
  if (!dataset) {
    return (
      <Page title={name} parent={{ href: href('datasets'), title: 'Datasets' }}>
        <Loaded load={load}>{() => null}</Loaded>
      </Page>
    );
  }
  if (view === 'audit') return <AuditPage key={id} dataset={dataset} id={id} full={full} />;
  if (view === 'problem' && id) return <ProblemPage key={id} dataset={dataset} id={id} />;
  return <DatasetPage dataset={dataset} full={full} />;
}

export function DatasetsPage({ name, view, full }: { name?: string; view?: string; full: boolean }) {
  if (name === undefined) return <DatasetList full={full} />;
  if (!full && (view === 'problem' || view === 'new')) {
    return (
      <Page title="This page needs a full key" parent={{ href: pageOf(name), title: name }}>
        <div class="card"><Empty title="Your key can read prompts and judge answers, but not see stored tests." /></div>
      </Page>
    );
  }
  if (view === 'new') return <NewProblemPage key={name} dataset={name} />;
  return <Named key={`${name}/${view}`} name={name} view={view} full={full} />;
}
