import { Prose } from '../ui/layout';
import { Examples } from './examples';
import { type Body, type Operation, resolve, type Spec } from './openapi';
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

interface Props {
  spec: Spec;
  operation: Operation;
  withKey: boolean;
}

function Details({ spec, operation, withKey }: Props) {
  const { description, parameters = [], requestBody, responses = {} } = operation;
  const body = requestBody && resolve(spec, requestBody);
  return (
    <div class="card-body">
      <Paragraphs text={description} />
      <Examples spec={spec} operation={operation} body={body} withKey={withKey} />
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

export function OperationRow({ open, ...props }: Props & { open: boolean }) {
  const { method, path, summary = '' } = props.operation;
  return (
    <Fold class="operation" open={open} summary={(
      <>
        <span class={`method ${method.toLowerCase()}`}>{method}</span>
        <strong class="id">{path}</strong>
        <span class="muted"><Prose text={summary} /></span>
      </>
    )}>{() => <Details {...props} />}</Fold>
  );
}
