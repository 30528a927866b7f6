import { useState } from 'preact/hooks';
import type { TaskSource, TemplateList } from '../../../server/edits.ts';
import { plural, shortCommit, someOf } from '../../../text/words.ts';
import { may } from '../../data/api.ts';
import { sentence } from '../../data/format.ts';
import { useOnce } from '../../data/live.ts';
import { taskPath, usePlace } from '../../data/paths.ts';
import { Field } from '../../ui/dialog.tsx';
import { Choices, Failure, Loaded, PageHead } from '../../ui/layout.tsx';
import { storedIds } from './address.ts';
import { Editor, useDraft } from './editor.tsx';
import { Proposal } from './proposal.tsx';

const OPS = { edit: 'YAML', set: 'One field', disable: 'Disable', enable: 'Enable', delete: 'Delete' };
const STARTER_KINDS = {
  template: "This repository's templates",
  'built-in': 'Built-in templates',
  probe: 'Kinds of probe',
};
const USUAL_FIELDS = [
  'every',
  'timeout',
  'owner.primary',
  'owner.backup',
  'tags.priority',
  'tags.env',
  'alert.after',
  'retry.times',
  'runbook',
];

export function EditPage() {
  const place = usePlace();
  const [op = 'create', selection] = [place.get('op'), place.get('selection')];
  const ids = selection ? storedIds(selection) : place.all('id');
  const [id = ''] = ids;
  if (!may('operator')) return <Failure message="editing needs the role operator" />;
  if (op === 'create') return <Create />;
  if (op === 'rollback') return <Rollback to={place.get('to')} id={place.get('id')} />;
  if (ids.length === 0) return <Failure message="no task is chosen: select some on the board" />;
  const choices = Object.entries(OPS)
    .filter(([each]) => each !== 'edit' || ids.length === 1)
    .map(([each, label]) => ({ label, href: place.hrefWith({ op: each }), isCurrent: each === op }));
  return (
    <>
      <PageHead title={`Edit ${ids.length === 1 ? id : plural(ids.length, 'task')}`}>
        <Choices label="Kind of edit" choices={choices} />
      </PageHead>
      {ids.length > 1 && <p class="muted">{someOf(ids, 12)}</p>}
      {op === 'edit' && <EditSource key={id} id={id} />}
      {op === 'set' && <SetField ids={ids} />}
      {(op === 'disable' || op === 'enable' || op === 'delete') && (
        <Proposal key={op} request={{ edits: [{ op, ids }] }} />
      )}
    </>
  );
}

function Create() {
  const place = usePlace();
  const starters = useOnce<TemplateList>('templates');
  return (
    <>
      <PageHead title="New task" />
      <Loaded live={starters}>
        {({ items }) => {
          const keyOf = ({ kind, name }: (typeof items)[number]): string => `${kind}:${name}`;
          const starter = items.find((each) => keyOf(each) === (place.get('template') ?? 'probe:http')) ?? items[0];
          return (
            starter && (
              <>
                <div class="tools">
                  <select
                    aria-label="Start from"
                    value={keyOf(starter)}
                    onChange={(event) => place.change({ template: event.currentTarget.value }, true)}
                  >
                    {Object.entries(STARTER_KINDS).map(([kind, label]) => {
                      const some = items.filter((each) => each.kind === kind);
                      return (
                        some.length > 0 && (
                          <optgroup label={label}>
                            {some.map((each) => (
                              <option value={keyOf(each)}>{each.name}</option>
                            ))}
                          </optgroup>
                        )
                      );
                    })}
                  </select>
                  <span class="muted">{sentence(starter.description.replaceAll('`', ''))}</span>
                </div>
                <NewText key={keyOf(starter)} name={keyOf(starter)} start={starter.text} />
              </>
            )
          );
        }}
      </Loaded>
    </>
  );
}

function NewText({ name, start }: { name: string; start: string }) {
  const draft = useDraft(name, start);
  const [file, setFile] = useState('');
  return (
    <Proposal
      request={{ edits: [{ op: 'create', text: draft.text, file: file.trim() || undefined }] }}
      onDone={draft.forget}
    >
      {(findings) => (
        <>
          <Editor title="The task" draft={draft} findings={findings} />
          <Field label="File (optional)">
            <input value={file} placeholder="tasks/ID.yaml" onInput={(event) => setFile(event.currentTarget.value)} />
          </Field>
        </>
      )}
    </Proposal>
  );
}

function EditSource({ id }: { id: string }) {
  return <Loaded live={useOnce<TaskSource>(taskPath(id, 'source'))}>{(source) => <SourceText {...source} />}</Loaded>;
}

function SourceText({ id, file, line, base, text, siblings, siblingCount }: TaskSource) {
  const draft = useDraft(id, text);
  const others = siblingCount > 0 && (
    <p class="muted">
      Through its matrix, this text also makes {plural(siblingCount, 'other task')}: {someOf(siblings)}.
    </p>
  );
  return (
    <Proposal request={{ base, edits: [{ op: 'edit', id, text: draft.text }] }} onDone={draft.forget}>
      {(findings) => (
        <>
          <Editor title={line > 1 ? `${file}, from line ${line}` : file} draft={draft} findings={findings} />
          {others}
        </>
      )}
    </Proposal>
  );
}

function SetField({ ids }: { ids: string[] }) {
  const [[path, value], set] = useState(['', '']);
  const [isUnset, setUnset] = useState(false);
  const isWhole = path.trim() !== '' && (isUnset || value.trim() !== '');
  return (
    <Proposal
      request={isWhole ? { edits: [{ op: 'set', ids, path: path.trim(), value: isUnset ? null : value }] } : undefined}
    >
      {() => (
        <div class="card form">
          <Field label="Field">
            <input
              list="fields"
              placeholder="owner.primary"
              autofocus
              value={path}
              onInput={(event) => set([event.currentTarget.value, value])}
            />
          </Field>
          <datalist id="fields">
            {USUAL_FIELDS.map((field) => (
              <option value={field} />
            ))}
          </datalist>
          <Field label="Value, as YAML">
            <input value={value} disabled={isUnset} onInput={(event) => set([path, event.currentTarget.value])} />
          </Field>
          <label class="tools">
            <input type="checkbox" checked={isUnset} onChange={(event) => setUnset(event.currentTarget.checked)} />{' '}
            Unset it
          </label>
        </div>
      )}
    </Proposal>
  );
}

function Rollback({ to, id }: { to: string | undefined; id: string | undefined }) {
  return (
    <>
      <PageHead title={`Roll ${id ?? 'the config'} back${to ? ` to ${shortCommit(to)}` : ''}`} />
      <p class="muted">
        This is a new commit, which takes effect when it is merged. To go back at once meanwhile, pin the revision.
      </p>
      <Proposal request={{ edits: [{ op: 'rollback', to, id }] }} />
    </>
  );
}
