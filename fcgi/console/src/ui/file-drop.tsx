import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Problem } from './feedback';
import { size } from './format';
import { Icon } from './icon';

/** Takes files from the browser's picker, or dropped anywhere on the page: one that missed would replace the page. */
export function FileDrop({ label, onFiles, children }: {
  label: string; onFiles: (files: File[]) => void; children: ComponentChildren;
}) {
  const [over, setOver] = useState(false);
  const [error, setError] = useState<Error>();
  const take = (files: File[], folder?: string): void => {
    setError(folder ? new Error(`${folder} is a folder. Zip it, or choose the files in it.`) : undefined);
    if (!folder && files.length) onFiles(files);
  };
  useEffect(() => {
    const handle = (event: DragEvent): void => {
      const data = event.dataTransfer;
      if (!data?.types.includes('Files')) return;
      event.preventDefault();
      setOver(event.type === 'dragover');
      if (event.type !== 'drop') return;
      const entries = Array.from(data.items, (item) => item.webkitGetAsEntry());
      take(Array.from(data.files), entries.find((entry) => entry?.isDirectory)?.name);
    };
    const types = ['dragover', 'dragleave', 'drop'] as const;
    types.forEach((type) => addEventListener(type, handle));
    return () => types.forEach((type) => removeEventListener(type, handle));
  });
  return (
    <>
      <label class={`drop ${over ? 'over' : ''}`}>
        <Icon name="upload" />
        <strong>Choose files, or drop them here</strong>
        <span class="hint">{children}</span>
        <input type="file" multiple class="offscreen" aria-label={label} onChange={({ currentTarget: input }) => {
          take(Array.from(input.files ?? []));
          // So that the same file can be chosen again, once it has been corrected.
          input.value = '';
        }} />
      </label>
      <Problem error={error} />
    </>
  );
}

/** A file without `bytes` is one that has to be chosen again. */
export function FileList({ files, onRemove }: {
  files: { name: string; bytes?: number }[]; onRemove: (name: string) => void;
}) {
  return files.length ? (
    <ul class="files" aria-label="Chosen files">
      {files.map(({ name, bytes }) => (
        <li key={name}>
          <bdi class="id">{name}</bdi>
          <span class="hint">{bytes === undefined ? 'was too large to keep: choose it again' : size(bytes)}</span>
          <button type="button" class="quiet" aria-label={`Remove ${name}`} onClick={() => onRemove(name)}>
            <Icon name="remove" />
          </button>
        </li>
      ))}
    </ul>
  ) : null;
}
