import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { Prose } from '../ui/layout';
import { flatten, type Schema, type Spec } from './openapi';

const alternatives = (schema: Schema): Schema[] => schema.oneOf ?? schema.anyOf ?? [];

/** `depth` ends a schema that contains itself. */
export function typeName(spec: Spec, given: Schema, depth = 3): string {
  const schema = flatten(spec, given);
  const inner = (each: Schema): string => (depth ? typeName(spec, each, depth - 1) : 'any');
  const names = schema.type
    ? [schema.type].flat().map((type) => (type === 'array' && schema.items ? `array of ${inner(schema.items)}` : type))
    : schema.enum?.map((value) => (value === null ? 'null' : typeof value)).sort().reverse()
      ?? alternatives(schema).map(inner);
  return [...new Set(names)].join(' or ') || (Object.keys(schema.properties ?? {}).length ? 'object' : 'any');
}

/** The objects with named members that a value is, holds or may be. */
function shapes(spec: Spec, given: Schema, depth = 3): Schema[] {
  const schema = flatten(spec, given);
  if (Object.keys(schema.properties ?? {}).length) return [schema];
  const inside = [schema.items, schema.additionalProperties, ...alternatives(schema)];
  return depth ? inside.flatMap((each) => (typeof each === 'object' ? shapes(spec, each, depth - 1) : [])) : [];
}

/** Draws its content only once it is open: a schema can be large, or contain itself. */
export function Fold({ summary, open = false, class: name, children }: {
  summary: ComponentChildren; open?: boolean; class?: string; children: () => ComponentChildren;
}) {
  const [isOpen, setOpen] = useState(open);
  return (
    <details class={name} open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && children()}
    </details>
  );
}

function Constraints({ schema }: { schema: Schema }) {
  const rows: [string, unknown[] | undefined][] = [
    ['One of', schema.enum ?? schema.items?.enum], ['Always', [schema.const]], ['Default', [schema.default]],
    ['At least', [schema.minimum]], ['At most', [schema.maximum]], ['Fewest items', [schema.minItems]],
    ['Most items', [schema.maxItems]], ['Longest', [schema.maxLength]], ['Pattern', [schema.pattern]],
    ['Format', [schema.format]],
  ];
  const known = rows.filter(([, values]) => values?.[0] !== undefined);
  return known.length ? (
    <p class="row constraints hint">
      {known.map(([label, values]) => [label, values?.map((value) => <code>{JSON.stringify(value)}</code>)])}
    </p>
  ) : null;
}

export function Member({ spec, name, schema: given, required, place }: {
  spec: Spec; name: string; schema: Schema; required?: boolean; place?: string;
}) {
  const schema = flatten(spec, given);
  return (
    <li>
      <div class="row">
        <strong class="id">{name}</strong>
        <span class="hint">{typeName(spec, schema)}{place && `, in the ${place}`}</span>
        {required && <span class="required">required</span>}
      </div>
      {schema.description && <p><Prose text={schema.description} /></p>}
      <Constraints schema={schema} />
      {shapes(spec, schema).length > 0 && (
        <Fold summary="Fields">{() => <Members spec={spec} schema={schema} said={schema.description} />}</Fold>
      )}
    </li>
  );
}

/** `said` is a description that stands above already. */
export function Members({ spec, schema, said }: { spec: Spec; schema: Schema; said?: string }) {
  return (
    <>
      {shapes(spec, schema).map(({ properties = {}, required, description }, index) => (
        <>
          {index > 0 && <p class="hint">or</p>}
          {description && description !== said && <p class="hint"><Prose text={description} /></p>}
          <ul class="members">
            {Object.entries(properties).map(([name, member]) => (
              <Member spec={spec} name={name} schema={member} required={required?.includes(name)} />
            ))}
          </ul>
        </>
      ))}
    </>
  );
}
