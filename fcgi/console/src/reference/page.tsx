import { useState } from 'preact/hooks';
import { API } from '../api/client';
import { useGet } from '../api/hooks';
import { Loaded } from '../ui/feedback';
import { Icon } from '../ui/icon';
import { Card, Empty, Page, Prose } from '../ui/layout';
import { type Operation, operations, type Spec } from './openapi';
import { OperationRow, Paragraphs } from './operation';

const tagOf = (operation: Operation): string => operation.tags?.[0] ?? 'Routes';

function Routes({ spec, filter }: { spec: Spec; filter: string }) {
  const found = operations(spec).filter(({ method, path, summary = '' }) =>
    `${method} ${path} ${summary}`.toLowerCase().includes(filter.toLowerCase()));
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
            .map((each) => <OperationRow key={each.method + each.path} spec={spec} operation={each} />)}
        </Card>
      ))}
    </>
  );
}

export function ReferencePage() {
  const load = useGet<Spec>('openapi.json');
  const [filter, setFilter] = useState('');
  return (
    <Page title="API reference" lead={<>Every route is under <code>{API}</code>.</>} actions={(
      <>
        <input type="search" aria-label="Find a route" placeholder="Find a route" value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)} />
        <a class="button" href={`${API}openapi.json`} download><Icon name="download" />openapi.json</a>
      </>
    )}>
      <Loaded load={load}>{(spec) => <Routes spec={spec} filter={filter} />}</Loaded>
    </Page>
  );
}
