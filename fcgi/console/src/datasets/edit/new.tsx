import { useMemo } from 'preact/hooks';
import { useAction } from '../../api/hooks';
import { navigate } from '../../shell/router';
import { useDraft, writeDraft } from '../../ui/draft';
import { Problem as Refusal } from '../../ui/feedback';
import { InputField, onSubmit, Page } from '../../ui/layout';
import { pageOf, requireVacant } from '../api';
import { Parts } from './parts';
import { type ProblemEdits, problemOf, requestOf } from './problem';
import { savedName, store } from './store';

const FIRST_EDITS: ProblemEdits = { fields: {}, cases: [{ kind: 'stdin', fields: {} }] };

export function NewProblemPage({ dataset }: { dataset: string }) {
  const problem = useMemo(() => problemOf({}, true), []);
  const [edits, setEdits, forget] = useDraft(`new-problem.${dataset}`, FIRST_EDITS);
  const id = edits.id?.trim() ?? '';
  const action = useAction();
  const create = () => action.run(async () => {
    const text = requestOf(problem, edits);
    await requireVacant(dataset, id);
    writeDraft(savedName(dataset, id), await store(dataset, id, text));
    forget();
    navigate(pageOf(dataset, 'problem', id), { replace: true });
  });
  return (
    <Page title="New problem" parent={{ href: pageOf(dataset), title: dataset }}>
      <form class="stack" onSubmit={onSubmit(create)}>
        <Parts dataset={dataset} id={id} problem={problem} edits={edits} onEdits={setEdits}>
          <InputField label="Id" hint="The name that it is judged by." required pattern=".*\S.*" value={edits.id ?? ''}
            onText={(text) => setEdits({ ...edits, id: text })} />
        </Parts>
        <footer class="card saving">
          <Refusal error={action.error} />
          <div class="row end"><button class="primary" aria-disabled={action.busy}>Create problem</button></div>
        </footer>
      </form>
    </Page>
  );
}
