import type { MonitorView } from '../../../monitors/views.ts';
import type { Explanation } from '../../../server/explain.ts';
import type { Page } from '../../../server/paging.ts';
import { SLOWLY, useLive } from '../../data/live.ts';
import { taskPath } from '../../data/paths.ts';
import { Card, Loaded } from '../../ui/layout.tsx';
import { MonitorTable } from '../../ui/monitors.tsx';
import { Yaml } from '../../ui/yaml.tsx';

export function Definition({ task, definition }: Explanation) {
  const monitors = useLive<Page<MonitorView>>(taskPath(task.id, 'monitors'), SLOWLY);
  return (
    <>
      <Card
        title="Resolved definition"
        tools={<span class="muted small">{task.file}, with its defaults, template and vars</span>}
      >
        <Yaml label="Definition" data={Object.assign({ id: task.id }, definition)} />
      </Card>
      <Card title="Monitors in force">
        <Loaded live={monitors}>{({ items }) => <MonitorTable items={items} />}</Loaded>
      </Card>
    </>
  );
}
