import { API, call } from '../api/client';
import { useLoad } from '../api/hooks';
import { useQuery } from '../shell/router';
import { Loaded } from '../ui/feedback';
import { Icon } from '../ui/icon';
import { Card, Empty, Page, Prose } from '../ui/layout';
import { type Operation, operations, type Spec } from './openapi';
import { OperationRow, Paragraphs } from './operation';

const tagOf = (operation: Operation): string => operation.tags?.[0] ?? 'Routes';

function Routes({ spec, filter, withKey }: { spec: Spec; filter: string; withKey: boolean }) {
  const found = operations(spec).filter(({ method, path, summary = '' }) =>
    `${method} ${path} ${summary}`.toLowerCase().includes(filter.trim().toLowerCase()));
  const isNamed = ({ method, path }: Operation) => `${method} ${path}` === filter;
  const tags = new Set([...spec.tags?.map(({ name }) => name) ?? [], ...found.map(tagOf)]);
  if (!found.length) return <div class="card"><Empty title="No route matches" /></div>;
  return (
    <>
      {!filter && <div class="card card-body"><Paragraphs text={spec.info.description} /></div>}
      {[...tags].filter((tag) => found.some((each) => tagOf(each) === tag)).map((tag) => (
        <Card key={tag} title={tag} flush actions={(
          <span class="hint"><Prose text={spec.tags?.find(({ name }) => name === tag)?.description ?? ''} /></span>
        )}>
          {found.filter((each) => tagOf(each) === tag)
            .map((each) => (
              <OperationRow key={each.method + each.path} spec={spec} operation={each} withKey={withKey}
                open={isNamed(each)} />
            ))}
        </Card>
      ))}
    </>
  );
}

/** `withKey` is false in local mode, where a header with an empty key would be refused. */
export function ReferencePage({ withKey }: { withKey: boolean }) {
  const load = useLoad('', (signal) => call<Spec>('GET', 'openapi.json', { signal, key: null }));
  const [query, setQuery] = useQuery();
  const filter = query.get('q') ?? '';
  return (
    <Page title="API reference" lead={(
      <>
        Every route is under <code>{API}</code>.
        {withKey && <> The examples take your key from <code>export PROCTOR_KEY=pk_…</code></>}
      </>
    )} actions={(
      <>
        <input type="search" aria-label="Find a route" placeholder="Find a route" value={filter}
          onInput={(event) => setQuery({ q: event.currentTarget.value }, { replace: true })} />
        <a class="button" href={`${API}openapi.json`} download><Icon name="download" />openapi.json</a>
      </>
    )}>
      <Loaded load={load}>{(spec) => <Routes spec={spec} filter={filter} withKey={withKey} />}</Loaded>
    </Page>
  );
}
