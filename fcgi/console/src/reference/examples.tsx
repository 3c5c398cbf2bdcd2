// A route's worked examples, as commands that can be pasted into a shell.
import { useState } from 'preact/hooks';
import { curl } from '../api/curl';
import { CopyButton } from '../ui/export';
import { InputField } from '../ui/layout';
import { Excerpt } from '../ui/table';
import { type Body, type Example, exampleOf, type Operation, type Spec } from './openapi';

/** A body that is longer is spread over lines. */
const ONE_LINE = 100;

function examplesOf(spec: Spec, body?: Body): Example[] {
  if (!body) return [{ summary: 'Example', value: undefined }];
  const [content] = Object.values(body.content ?? {});
  if (content?.examples) return Object.values(content.examples);
  const value = content?.schema && exampleOf(spec, content.schema);
  return value === undefined ? [] : [{ summary: 'Example', value }];
}

export function Examples({ spec, operation, body, withKey }: {
  spec: Spec; operation: Operation; body?: Body; withKey: boolean;
}) {
  const { method, path, parameters = [], security, responses } = operation;
  const examples = examplesOf(spec, body);
  const [chosen, choose] = useState(0);
  const [typed, setTyped] = useState<Record<string, string>>({});
  const example = examples[chosen];
  if (!example) return null;

  // What only the reader can know, such as an id from an earlier reply, is a capital word until it is typed.
  const needed = parameters.filter((each) => each.required && each.in !== 'header')
    .map((each) => ({ ...each, text: typed[each.name] ?? each.example ?? '' }));
  const written = (name: string): string =>
    encodeURIComponent(needed.find((each) => each.name === name)?.text || name.toUpperCase());
  const query = needed.filter((each) => each.in === 'query').map(({ name }) => `${name}=${written(name)}`).join('&');
  const route = path.slice(1).replace(/{(\w+)}/g, (_, name: string) => written(name)) + (query && `?${query}`);
  const isJson = !body || !!body.content?.['application/json'];
  const command = curl(method, route, {
    withKey: withKey && security?.length !== 0,
    ...(isJson ? { body: example.value } : { text: String(example.value) }),
    indent: JSON.stringify(example.value ?? '').length > ONE_LINE,
    live: Object.keys(responses?.['200']?.content ?? {})[0] === 'text/event-stream',
  });
  return (
    <div class="stack example">
      {examples.length > 1 && (
        <div class="row" role="group" aria-label="Examples">
          {examples.map(({ summary }, index) => (
            <button type="button" class={index === chosen ? 'small primary' : 'small'} aria-pressed={index === chosen}
              onClick={() => choose(index)}>{summary}</button>
          ))}
        </div>
      )}
      <Excerpt label="Example" text={command} />
      <div class="row">
        {needed.map(({ name, text }) => (
          <InputField label={`The example's ${name}`} placeholder={name.toUpperCase()} value={text}
            onText={(next) => setTyped({ ...typed, [name]: next })} />
        ))}
        <CopyButton label="Copy the example" text={command} />
      </div>
    </div>
  );
}
