import { useState } from 'preact/hooks';

export interface Pickable {
  id: string;
  isDisabled: boolean;
}

export interface Selection {
  tasks: ReadonlyMap<string, Pickable>;
  set(tasks: Pickable[], isSelected: boolean): void;
  clear(): void;
}

const NONE: Selection['tasks'] = new Map();

/** By id, since rows move as health changes. Another filter starts afresh, so that nothing unseen is acted on. */
export function useSelection(filter: string): Selection {
  const [chosen, setChosen] = useState({ filter, tasks: NONE });
  if (chosen.filter !== filter) setChosen({ filter, tasks: NONE });
  return {
    tasks: chosen.filter === filter ? chosen.tasks : NONE,
    set: (some, isSelected) =>
      setChosen((before) => {
        if (before.filter !== filter) return before;
        const tasks = new Map(before.tasks);
        for (const task of some) {
          if (isSelected) tasks.set(task.id, task);
          else tasks.delete(task.id);
        }
        return { filter, tasks };
      }),
    clear: () => setChosen({ filter, tasks: NONE }),
  };
}
