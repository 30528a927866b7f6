/** Turns a draft into the files of a config repository. */
import { SETTINGS_FILE, TASKS_DIRECTORY } from '../../config/files.ts';
import type { NewFile } from '../../init/new-files.ts';
import { isMap, mapStrings, type DataMap } from '../../schema/data.ts';
import { withoutCredentials } from '../credentials.ts';
import type { Accepted, Draft } from '../draft.ts';
import { groupsOf } from '../groups.ts';
import { assignIds, Names, slug } from '../ids.ts';
import type { Hints } from '../importer.ts';
import { spelt } from '../marks.ts';
import { lift } from './lift.ts';
import { comment, yamlText } from './yaml.ts';

type Named = Accepted & { id: string };

const MOST_TASKS_A_FILE = 1000;

export function repositoryOf(draft: Draft, format: string): NewFile[] {
  const { secrets, hints } = draft;
  const checks = assignIds(draft.checks);
  const ids = new Map(draft.checks.map((check, i) => [check, checks[i]?.id ?? '']));
  const channels = Object.fromEntries(
    [...draft.channels].map(([name, { spec, place }]) => [
      name,
      mapStrings(spec, (text) => secrets.spell(text, name, place)),
    ]),
  );
  for (const check of checks)
    check.task = mapStrings(withPolicy(check, hints), (text) => secrets.spell(text, check.id, check.place));

  const { vars, defaults, templates } = lift(checks);
  const people = Object.fromEntries([hints.owner, hints.backup].flatMap((name) => (name ? [[name, {}]] : [])));
  const maintenance = mapStrings(windowsOf(draft, checks), spelt);

  const sections = Object.entries({ vars, defaults, templates, people, channels, maintenance })
    .filter(([, section]) => Object.keys(section).length > 0)
    .map(([name, section]) => yamlText({ [name]: section }));

  return [
    { path: SETTINGS_FILE, text: ['version: 1\n', ...preamble(draft), ...sections].join('\n') },
    ...taskFiles(checks, format),
    ...draft.companions.map((make) => make((check) => ids.get(check) ?? '')),
  ];
}

function preamble({ secrets, notes }: Draft): string[] {
  const names = secrets.used.map(({ name }) => `  ${name}`);
  const heading = 'Set these secrets, each as WATCHBILL_SECRET_<NAME> or as a file in --secrets-dir:';
  const losses = new Set(notes.filter(({ isLoss }) => isLoss).map(({ text }) => `TODO: ${withoutCredentials(text)}`));
  return [names.length > 0 ? [heading, ...names] : [], [...losses]].flatMap(
    (lines) => lines.map(comment).join('') || [],
  );
}

function withPolicy({ id, task }: Named, { owner, backup, tag }: Hints): DataMap {
  const { name, description, tags: own, ...rest } = task;
  const tags = { ...tag, ...(isMap(own) && own) };
  return {
    id,
    ...(name !== id && { name }),
    ...(description !== undefined && { description }),
    ...((owner ?? backup) && { owner: { ...(owner && { primary: owner }), ...(backup && { backup }) } }),
    ...(Object.keys(tags).length > 0 && { tags }),
    ...rest,
  };
}

function windowsOf(draft: Draft, checks: Named[]): DataMap[] {
  const uses = checks.flatMap(({ id, windows = [] }) => windows.map((window) => ({ id, window })));
  const shared = groupsOf(uses, ({ window }) => JSON.stringify(window));
  return [
    ...draft.windows.map((window) => ({ ...window, all: true })),
    ...shared.map((group) => ({ ...group[0]?.window, tasks: [...new Set(group.map(({ id }) => id))] })),
  ];
}

function taskFiles(checks: Named[], format: string): NewFile[] {
  const stemOf = (check: Named | undefined): string => slug(check?.group ?? '') || format;
  const names = new Names();
  return groupsOf(checks, stemOf).flatMap((group) =>
    groupsOf(group, (_, i) => String(Math.floor(i / MOST_TASKS_A_FILE))).map((part) => ({
      path: `${TASKS_DIRECTORY}/${names.claim(stemOf(part[0]))}.yaml`,
      text: part
        .map(({ task, losses }) => losses.map((loss) => comment(`TODO: ${loss}`)).join('') + yamlText([task]))
        .join('\n'),
    })),
  );
}
