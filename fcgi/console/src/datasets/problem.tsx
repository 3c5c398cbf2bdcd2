import { useEffect, useRef, useState } from 'preact/hooks';
import { call } from '../api/client';
import { useAction, useLoad } from '../api/hooks';
import type { ProblemId, Prompt, Submission } from '../api/types';
import { useDraft } from '../ui/draft';
import { Editor, EditorKeys } from '../ui/editor';
import { CopyButton } from '../ui/export';
import { Loaded, Loading, Problem } from '../ui/feedback';
import { Card } from '../ui/layout';
import { Verdict } from './verdict';

export interface Source {
  dataset: string;
  config: { language?: string; extra?: { mode: string } };
}

export function ProblemView({ source, id }: { source: Source; id: ProblemId }) {
  const prompt = useLoad('', (signal) => call<Prompt>('POST', 'get_prompt_by_id', { body: { ...source, id }, signal }));
  const [completion, setCompletion] = useDraft(`completion.${source.dataset}.${id}`, '');
  const [submission, setSubmission] = useState<Submission>();
  const action = useAction();
  const outcome = useRef<HTMLDivElement>(null);
  useEffect(() => outcome.current?.scrollIntoView({ block: 'nearest' }), [submission, action.error]);

  const submit = () => action.run(async () => {
    const config = { ...source.config, extra: { ...source.config.extra, run_all_cases: true } };
    setSubmission(undefined);
    setSubmission(await call('POST', 'submit', { body: { ...source, config, id, completion } }));
  });
  return (
    <div class="stack">
      <Card title={`Problem ${id}`}
        actions={prompt.data && <CopyButton label="Copy prompt" text={prompt.data.prompt} />}>
        <Loaded load={prompt}>{(data) => <pre class="prompt" tabIndex={0}>{data.prompt}</pre>}</Loaded>
      </Card>
      <Card title="Completion" flush class="answer">
        <Editor label="Completion" language={source.config.language ?? 'python'} value={completion}
          hint="Paste a model's whole answer." onChange={setCompletion} onRun={submit} />
        <footer class="card-foot">
          <EditorKeys verb="judges" />
          <button type="button" class="primary" aria-disabled={action.busy} onClick={submit}>Judge</button>
        </footer>
      </Card>
      {action.busy && <Loading>Running the tests…</Loading>}
      {(submission ?? action.error) && (
        <div ref={outcome}>
          <Problem error={action.error} />
          {submission && <Verdict submission={submission} />}
        </div>
      )}
    </div>
  );
}
