// The pieces that every page is built from.
import type { ComponentChildren, ComponentProps } from 'preact';
import { useEffect, useId } from 'preact/hooks';
import { UNAVAILABLE } from './format';
import { Icon, type IconName } from './icon';

type Children = ComponentChildren;

export function Page({ title, lead, parent, actions, children }: {
  title: string; lead?: Children; parent?: { href: string; title: string }; actions?: Children; children: Children;
}) {
  useEffect(() => {
    document.title = `${title} · Proctor`;
  }, [title]);
  return (
    <>
      <header class="page-head">
        <div>
          {parent && <a class="back" href={parent.href}><Icon name="chevron" />{parent.title}</a>}
          <h1>{title}</h1>
          {lead && <p class="muted">{lead}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      {children}
    </>
  );
}

/** `flush` is for content that reaches the card's edges, such as a table. */
export function Card({ title, actions, flush, class: extra = '', children }: {
  title: string; actions?: Children; flush?: boolean; class?: string; children: Children;
}) {
  return (
    <section class={`card ${extra}`} aria-label={title}>
      <header class="card-head"><h2>{title}</h2>{actions && <div class="row">{actions}</div>}</header>
      {flush ? children : <div class="card-body">{children}</div>}
    </section>
  );
}

export function Empty({ icon, title, children }: { icon?: IconName; title: string; children?: Children }) {
  return (
    <div class="empty">
      {icon && <Icon name={icon} />}
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Value({ children }: { children: Children }) {
  return children === UNAVAILABLE ? <span class="unavailable">{UNAVAILABLE}</span> : <>{children}</>;
}

/** Goes in a <dl> of class "facts" or "tiles". */
export function Fact({ label, note, children }: { label: string; note?: Children; children: Children }) {
  return (
    <div>
      <dt>{label}</dt>
      <dd><Value>{children}</Value></dd>
      {note && <dd class="hint">{note}</dd>}
    </div>
  );
}

/** `children` gets the attributes that tie a control to its label and hint. */
export function Field({ label, hint, children }: {
  label: string; hint?: Children; children: (tie: { id: string; 'aria-describedby'?: string }) => Children;
}) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, 'aria-describedby': hint ? `${id}-hint` : undefined })}
      {hint && <p class="hint" id={`${id}-hint`}>{hint}</p>}
    </div>
  );
}

export function InputField({ label, hint, onText, ...input }: ComponentProps<'input'> & {
  label: string; hint?: Children; onText: (text: string) => void;
}) {
  return (
    <Field label={label} hint={hint}>
      {(tie) => <input {...tie} {...input} onInput={(event) => onText(event.currentTarget.value)} />}
    </Field>
  );
}

/** The server's messages and descriptions put commands and names between backticks. */
export function Prose({ text }: { text: string }) {
  return <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>;
}

export const onSubmit = (handle: () => void) => (event: Event): void => {
  event.preventDefault();
  handle();
};

/** For the input of a dataset's or an environment's name. A browser would drop a name of dots from a path. */
export const NAME_RULE = { required: true, pattern: '(?!\\.\\.?$)[A-Za-z0-9_.\\-]+', title: 'Letters, digits and _.-' };
