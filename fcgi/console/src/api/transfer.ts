export interface Upload {
  file: Blob;
  onSent: (bytes: number) => void;
}

/** fetch() for a file, since that cannot tell how much of a body has been sent. */
export function transfer(url: string, { file, onSent }: Upload, { method, headers, signal }: {
  method: string; headers: Record<string, string>; signal?: AbortSignal;
}): Promise<Response> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    signal?.throwIfAborted();
    request.open(method, url);
    Object.entries(headers).forEach(([name, value]) => request.setRequestHeader(name, value));
    request.upload.onprogress = ({ loaded }) => onSent(loaded);
    request.onload = () => resolve(new Response(request.responseText, { status: request.status }));
    request.onerror = request.onabort = () => reject(new Error('The transfer failed.'));
    signal?.addEventListener('abort', () => request.abort());
    request.send(file);
  });
}
