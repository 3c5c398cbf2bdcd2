// One environment: its latest build, with the log and the recipe.
import { useEffect, useState } from 'preact/hooks';
import { call } from '../api/client';
import { useGet } from '../api/hooks';
import { href, navigate } from '../shell/router';
import { Badge } from '../ui/badge';
import { FormDialog } from '../ui/dialog';
import { Loaded, Loading, Notice, Problem } from '../ui/feedback';
import { moment, size } from '../ui/format';
import { Card, Fact, Page } from '../ui/layout';
import { Excerpt } from '../ui/table';
import { type Environment, environmentRoute, type Recipe, statusOf, useBuild } from './api';

function Ingredients({ recipe: { packages = [], files, omitted_files, setup } }: { recipe: Recipe }) {
  const paths = [...Object.keys(files), ...omitted_files];
  return packages.length || paths.length || setup ? (
    <Card title="Built from">
      <Excerpt label="Packages" text={packages.join('\n')} />
      <Excerpt label="Files" text={paths.join('\n')} />
      <Excerpt label="Setup script" text={setup} />
    </Card>
  ) : null;
}

function Build({ environment }: { environment: Environment }) {
  const { status, usable, image, log, recipe } = environment;
  return (
    <>
      {status !== 'ready' && (
        <Notice tone={status === 'failed' ? 'warn' : 'plain'}>
          {status === 'failed' && 'The build failed, and the end of its log says why. '}
          {usable ? 'Jobs get the last version that was ready.' : 'No version is ready, so no job can use it.'}
        </Notice>
      )}
      <Card title="Latest build">
        <dl class="facts">
          <Fact label="Status"><span role="status"><Badge word={statusOf(environment)} /></span></Fact>
          <Fact label="Started">{moment(environment.created_at)}</Fact>
          <Fact label="Size">{size(environment.size_bytes)}</Fact>
          {image && <Fact label="Image">{image}</Fact>}
        </dl>
        <Excerpt label="Build log" text={log} log />
        {status === 'building' && <Loading>The log comes when the build has ended.</Loading>}
        {status !== 'building' && !log && !image && <p class="hint">The build printed nothing.</p>}
      </Card>
      {recipe && <Ingredients recipe={recipe} />}
    </>
  );
}

export function EnvironmentPage({ name, full }: { name: string; full: boolean }) {
  const load = useGet<Environment>(environmentRoute(name), ({ status }) => status === 'building');
  const job = useBuild(name);
  const [deleting, setDeleting] = useState(false);
  useEffect(() => (job.running ? load.reload : undefined), [job.running]);
  useEffect(() => job.forget, []);
  const own = full && load.data && !load.data.shared;
  const remove = () => call('DELETE', environmentRoute(name))
    .then(() => (job.cancel(), navigate(href('environments'))));
  return (
    <Page title={name} parent={{ href: href('environments'), title: 'Environments' }}
      lead={load.data?.shared && 'It is the operator\'s, and read-only.'} actions={own && (
        <>
          <button type="button" class="danger" onClick={() => setDeleting(true)}>Delete</button>
          {job.running ? <button type="button" onClick={job.cancel}>Cancel build</button>
            : <a class="button primary" href={href('environments', name, 'build')}>Rebuild</a>}
        </>
      )}>
      <Problem error={job.error} />
      <Loaded load={load}>{(environment) => !load.error && <Build environment={environment} />}</Loaded>
      {deleting && (
        <FormDialog title={`Delete ${name}?`} verb="Delete environment" danger submit={remove}
          onClose={() => setDeleting(false)}>
          <p>New work that names it will be refused. Jobs, sessions and episodes that use it keep it until they end.</p>
        </FormDialog>
      )}
    </Page>
  );
}
