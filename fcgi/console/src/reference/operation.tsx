import { curl } from '../api/curl';
import { Prose } from '../ui/layout';
import { Excerpt } from '../ui/table';
import { type Body, exampleOf, type Operation, resolve, type Spec } from './openapi';
import { Fold, Member, Members, typeName } from './schema';

export function Paragraphs({ text = '' }: { text?: string }) {
  return <>{text.split('\n\n').map((paragraph) => paragraph && <p><Prose text={paragraph} /></p>)}</>;
}

function Content({ spec, body }: { spec: Spec; body: Body }) {
  return (
    <>
      {Object.entries(body.content ?? {}).map(([type, { schema }]) => (
        <>
          <p class="hint">{type}{schema && `: ${typeName(spec, schema)}`}</p>
          {schema && <Members spec={spec} schema={schema} />}
        </>
      ))}
    </>
  );
}

/** Nothing for a route that takes a body, unless the description has an example of one. */
function exampleCommand(spec: Spec, { method, path, security }: Operation, body?: Body): string | undefined {
  const json = body?.content?.['application/json'];
  const example = json?.example ?? (json?.schema && exampleOf(spec, json.schema));
  const route = path.replace(/^(\/api\/sandbox)?\//, '').replace(/{(\w+)}/g, (_, name: string) => name.toUpperCase());
  return body && example === undefined ? undefined : curl(method, route, security?.length !== 0, example);
}

function Details({ spec, operation }: { spec: Spec; operation: Operation }) {
  const { description, parameters = [], requestBody, responses = {} } = operation;
  const body = requestBody && resolve(spec, requestBody);
  return (
    <div class="card-body">
      <Paragraphs text={description} />
      <Excerpt label="Example" text={exampleCommand(spec, operation, body)} />
      {parameters.length > 0 && (
        <>
          <h3>Parameters</h3>
          <ul class="members">
            {parameters.map((each) => (
              <Member spec={spec} name={each.name} required={each.required} place={each.in}
                schema={{ ...each.schema, ...(each.description && { description: each.description }) }} />
            ))}
          </ul>
        </>
      )}
      {body && <><h3>Request</h3><Paragraphs text={body.description} /><Content spec={spec} body={body} /></>}
      <h3>Responses</h3>
      {Object.entries(responses).map(([status, given]) => {
        const response = resolve(spec, given);
        const success = status.startsWith('2');
        return (
          <Fold class="response" open={success} summary={(
            <>
              <span class={success ? 'badge good' : 'badge'}>{status}</span> <Prose text={response.description ?? ''} />
            </>
          )}>{() => <Content spec={spec} body={response} />}</Fold>
        );
      })}
    </div>
  );
}

export function OperationRow({ spec, operation }: { spec: Spec; operation: Operation }) {
  const { method, path, summary = '' } = operation;
  return (
    <Fold class="operation" summary={(
      <>
        <span class={`method ${method.toLowerCase()}`}>{method}</span>
        <strong class="id">{path}</strong>
        <span class="muted"><Prose text={summary} /></span>
      </>
    )}>{() => <Details spec={spec} operation={operation} />}</Fold>
  );
}
