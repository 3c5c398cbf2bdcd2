// A problem's prompt, and the verdict on an answer to it.
import { useEffect, useRef, useState } from 'preact/hooks';
import { ApiError, call } from '../api/client';
import { useAction, useLoad } from '../api/hooks';
import { useQuery } from '../shell/router';
import { useDraft } from '../ui/draft';
import { Editor, EditorKeys } from '../ui/editor';
import { CopyButton } from '../ui/export';
import { Loaded, Loading, Problem } from '../ui/feedback';
import { Card } from '../ui/layout';
import { Viewer } from '../ui/viewer';
import { type Dataset, NATIVE, pageOf } from './api';
import { LanguageSelect } from './language';
import { type Submission, Verdict } from './verdict';

/** What a class has to be told, with its default. For Proctor's own, no language leaves it to the answer's fence. */
const OPTIONS: Record<string, { language?: string; mode?: string } | undefined> = {
  CommonOJDataset: { language: 'python' }, CruxEvalDataset: { mode: 'output' }, [NATIVE]: { language: '' },
};

export function ProblemView({ dataset, id, full }: { dataset: Dataset; id: string; full: boolean }) {
  const [query, setQuery] = useQuery();
  const [language, mode] = (['language', 'mode'] as const).map((name) => {
    const otherwise = OPTIONS[dataset.type]?.[name];
    return otherwise === undefined ? undefined : query.get(name) ?? otherwise;
  });
  const asked = { dataset: dataset.name, id, config: { language: language || undefined, extra: { mode } } };
  const prompt = useLoad(JSON.stringify(asked), (signal) =>
    call<{ prompt: string }>('POST', 'get_prompt_by_id', { body: asked, signal }));
  const isMissing = prompt.error instanceof ApiError && prompt.error.status === 404;
  const [completion, setCompletion] = useDraft(`completion.${dataset.name}/${id}`, '');

  // An outcome is in view only beside the very answer and options that it is for.
  const subject = JSON.stringify([asked, completion]);
  const [judged, setJudged] = useState<{ subject: string; submission?: Submission }>();
  const action = useAction();
  const request = useRef<AbortController>();
  useEffect(() => () => request.current?.abort(), [subject]);
  const isCurrent = judged?.subject === subject && !request.current?.signal.aborted;
  const outcome = useRef<HTMLDivElement>(null);
  useEffect(() => outcome.current?.scrollIntoView({ block: 'nearest' }), [judged, action.error]);

  const submit = () => action.run(async () => {
    const config = { ...asked.config, extra: { mode, run_all_cases: true, each_test: true } };
    const { signal } = request.current = new AbortController();
    setJudged({ subject });
    const submission = await call<Submission>('POST', 'submit', { body: { ...asked, config, completion }, signal });
    setJudged({ subject, submission });
  });
  if (isMissing) return <Problem error={prompt.error} />;
  return (
    <div class="stack">
      <Card title={`Problem ${id}`} flush actions={(
        <>
          {prompt.data && <CopyButton label="Copy prompt" text={prompt.data.prompt} />}
          <a class="button" href={pageOf(dataset.name, 'audit', id)} aria-label="Audit this problem">Audit</a>
          {full && (
            <a class="button" href={pageOf(dataset.name, 'problem', id)}>
              {dataset.owner === 'account' ? 'Edit' : 'Tests and solutions'}
            </a>
          )}
        </>
      )}>
        <Loaded load={prompt}>
          {(data) => <Viewer class="prompt" label="Prompt" text={data.prompt} empty="It has no prompt." />}
        </Loaded>
      </Card>
      <Card title="Completion" flush class="answer" actions={(
        <>
          {language !== undefined && (
            <LanguageSelect aria-label="Language" value={language} onText={(text) => setQuery({ language: text })}
              none={dataset.type === NATIVE ? 'Language of the fence' : undefined} />
          )}
          {mode && (
            <select aria-label="Mode" value={mode} onChange={(event) => setQuery({ mode: event.currentTarget.value })}>
              <option value="output">Predict the output</option>
              <option value="input">Predict the input</option>
            </select>
          )}
        </>
      )}>
        <Editor label="Completion" language={language || 'python'} value={completion}
          hint="Paste a model's whole answer." onChange={setCompletion} onRun={submit} />
        <footer class="card-foot">
          <EditorKeys verb="judges" />
          <button type="button" class="primary" aria-disabled={action.busy} onClick={submit}>Judge</button>
        </footer>
      </Card>
      {isCurrent && action.busy && <Loading>Running the tests…</Loading>}
      {isCurrent && (judged.submission ?? action.error) && (
        <div ref={outcome}>
          <Problem error={action.error} />
          {judged.submission && <Verdict submission={judged.submission} />}
        </div>
      )}
    </div>
  );
}
