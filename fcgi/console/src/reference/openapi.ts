// As much of OpenAPI 3.1 as the reference page shows.

interface Referable {
  $ref?: string;
  description?: string;
}

export interface Schema extends Referable {
  type?: string | string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  items?: Schema;
  enum?: unknown[];
  const?: unknown;
  default?: unknown;
  examples?: unknown[];
  minimum?: number;
  maximum?: number;
  minItems?: number;
  maxItems?: number;
  maxLength?: number;
  pattern?: string;
  format?: string;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
}

export interface Parameter extends Referable {
  name: string;
  in: string;
  required?: boolean;
  schema?: Schema;
  example?: string;
}

export interface Example {
  summary: string;
  value: unknown;
}

/** A request's body, or a response. */
export interface Body extends Referable {
  content?: Record<string, { schema?: Schema; examples?: Record<string, Example> }>;
}

interface Described {
  tags?: string[];
  summary?: string;
  description?: string;
  security?: object[];
  parameters?: Parameter[];
  requestBody?: Body;
  responses?: Record<string, Body>;
}

export interface Operation extends Described {
  method: string;
  path: string;
}

const METHODS = ['get', 'post', 'put', 'patch', 'delete'] as const;

export interface Spec {
  info: { version: string; description?: string };
  tags?: { name: string; description?: string }[];
  paths: Record<string, Partial<Record<typeof METHODS[number], Described>> & { parameters?: Parameter[] }>;
}

/** Follows $ref. Members beside it win over the target's. */
export function resolve<T extends Referable>(spec: Spec, node: T): T {
  const { $ref, ...own } = node;
  if (!$ref) return node;
  const target = $ref.split('/').slice(1).map((name) => name.replaceAll('~1', '/').replaceAll('~0', '~'))
    .reduce<unknown>((at, name) => (at as Record<string, unknown> | undefined)?.[name], spec);
  return { ...resolve(spec, (target ?? {}) as T), ...own };
}

/** Resolved, and with allOf merged in. */
export function flatten(spec: Spec, schema: Schema): Schema {
  const { allOf = [], ...own } = resolve(spec, schema);
  const inherited = schema.$ref && schema.properties ? [{ $ref: schema.$ref }] : [];
  return [...[...inherited, ...allOf].map((part) => flatten(spec, part)), own].reduce((sum, part) => ({
    ...sum,
    ...part,
    properties: { ...sum.properties, ...part.properties },
    required: [...sum.required ?? [], ...part.required ?? []],
  }));
}

/** The schema's own example, or one made of its required members' if they all have one. */
export function exampleOf(spec: Spec, given: Schema): unknown {
  const { examples, items, properties = {}, required = [] } = flatten(spec, given);
  if (examples) return examples[0];
  const parts = (items ? [items] : required.map((name) => properties[name] ?? {})).map((each) => exampleOf(spec, each));
  if (!parts.length || parts.includes(undefined)) return undefined;
  return items ? parts : Object.fromEntries(required.map((name, index) => [name, parts[index]]));
}

export function operations(spec: Spec): Operation[] {
  return Object.entries(spec.paths).flatMap(([path, item]) => METHODS.flatMap((method) => {
    const described = item[method];
    const parameters = [...item.parameters ?? [], ...described?.parameters ?? []].map((each) => resolve(spec, each));
    return described ? [{ ...described, parameters, path, method: method.toUpperCase() }] : [];
  }));
}
