import { type ComponentChildren, createContext } from 'preact';
import { useContext, useId, useLayoutEffect, useRef } from 'preact/hooks';
import { useAction } from '../api/hooks';
import { Problem } from './feedback';
import { onSubmit } from './layout';

interface Props {
  title: string;
  onClose: () => void;
  wide?: boolean;
  children: ComponentChildren;
}

/** Whether the page is hidden behind the sign-in form, which an open dialog would make inert. */
export const OutOfSight = createContext(false);

/** Open for as long as it is rendered. */
export function Dialog({ title, onClose, wide, children }: Props) {
  const element = useRef<HTMLDialogElement>(null);
  const id = useId();
  const isOutOfSight = useContext(OutOfSight);
  useLayoutEffect(() => {
    if (isOutOfSight) return;
    const dialog = element.current;
    const opener = document.activeElement;
    dialog?.showModal();
    return () => {
      dialog?.close();
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, [isOutOfSight]);
  return (
    <dialog ref={element} class={wide ? 'wide' : ''} aria-labelledby={id} onCancel={onClose}>
      <h2 id={id}>{title}</h2>
      {children}
    </dialog>
  );
}

/** A dialog that sends a request, and stays open with the error if that fails. */
export function FormDialog({ verb, danger, submit, children, ...dialog }: Props & {
  verb: string; danger?: boolean; submit: () => Promise<unknown>;
}) {
  const action = useAction();
  return (
    <Dialog {...dialog}>
      <form class="stack" onSubmit={onSubmit(() => action.run(submit))}>
        {children}
        <Problem error={action.error} />
        <div class="row end">
          <button type="button" onClick={dialog.onClose}>Cancel</button>
          <button class={danger ? 'danger' : 'primary'} aria-disabled={action.busy}>{verb}</button>
        </div>
      </form>
    </Dialog>
  );
}

/** `origin` is what the form goes back to. */
export function DiscardDialog({ origin, onDiscard, onClose }: {
  origin: string; onDiscard: () => void; onClose: () => void;
}) {
  return (
    <FormDialog title="Discard your changes?" verb="Discard" danger onClose={onClose}
      submit={() => Promise.resolve((onDiscard(), onClose()))}>
      <p>The form goes back to {origin}.</p>
    </FormDialog>
  );
}
