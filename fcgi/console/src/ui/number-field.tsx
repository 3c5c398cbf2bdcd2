import type { ComponentChildren, ComponentProps } from 'preact';
import { useState } from 'preact/hooks';
import { Field } from './layout';
import type { Reading } from './typed';

/**
 * A text field, because one of type "number" drops commas without a word. `read` is one of typed.ts, and the form is
 * not submitted while it finds an error. That is shown once the field is left, since "1," is a step towards "1,5".
 */
export function NumberField({ label, hint, value, read, onText, ...input }: ComponentProps<'input'> & {
  label: string; hint?: ComponentChildren; value: string; read: (text: string) => Reading<unknown>;
  onText: (text: string) => void;
}) {
  const [typing, setTyping] = useState(false);
  const { error } = read(value);
  const shown = !typing && error;
  return (
    <Field label={label} hint={shown ? <span class="invalid" role="alert">{error}</span> : hint}>
      {(tie) => (
        <input {...tie} {...input} class="numeric" inputMode="decimal" autocomplete="off" value={value}
          aria-invalid={!!shown} ref={(element) => element?.setCustomValidity(error ?? '')}
          onBlur={() => setTyping(false)} onInvalid={() => setTyping(false)} onInput={(event) => {
            setTyping(true);
            onText(event.currentTarget.value);
          }} />
      )}
    </Field>
  );
}
