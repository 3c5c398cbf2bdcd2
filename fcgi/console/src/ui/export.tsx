// Getting text out of the page: to the clipboard, or to a file.
import { useEffect, useState } from 'preact/hooks';
import { Dialog } from './dialog';
import { Icon } from './icon';

export function download(name: string, content: Blob): void {
  const link = Object.assign(document.createElement('a'), { href: URL.createObjectURL(content), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Where the browser withholds the clipboard, as it does over plain HTTP, the text is shown instead. */
export function CopyButton({ label, text, small }: { label: string; text: string | (() => string); small?: boolean }) {
  const read = (): string => (typeof text === 'string' ? text : text());
  const [state, setState] = useState<'ready' | 'copied' | 'refused'>('ready');
  useEffect(() => {
    const timer = state === 'copied' ? setTimeout(() => setState('ready'), 2000) : undefined;
    return () => clearTimeout(timer);
  }, [state]);
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(read());
      setState('copied');
    } catch {
      setState('refused');
    }
  };
  return (
    <>
      <button type="button" class={small ? 'small' : undefined} onClick={() => void copy()}>
        <Icon name={state === 'copied' ? 'check' : 'copy'} />{label}
      </button>
      <span class="offscreen" role="status">{state === 'copied' && 'Copied'}</span>
      {state === 'refused' && (
        <Dialog title={label} wide onClose={() => setState('ready')}>
          <p class="muted">The browser does not let this page use the clipboard. Copy the text from here.</p>
          <textarea readOnly rows={6} aria-label={label} value={read()} onFocus={(e) => e.currentTarget.select()} />
          <div class="row end"><button type="button" onClick={() => setState('ready')}>Close</button></div>
        </Dialog>
      )}
    </>
  );
}
