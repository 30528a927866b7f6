import type { ClusterView } from '../../../server/cluster.ts';
import { useLive } from '../../data/live.ts';
import { href } from '../../data/paths.ts';
import { Choices, Empty, Loaded, PageHead } from '../../ui/layout.tsx';
import { Assignments } from './assignments.tsx';
import { Conflicts, Rebalances } from './history.tsx';
import { Overview, StateVerdict } from './overview.tsx';

const TABS = [
  { tab: undefined, label: 'Workers', View: Overview },
  { tab: 'assignments', label: 'Assignments', View: Assignments },
  { tab: 'rebalances', label: 'Rebalances', View: Rebalances },
  { tab: 'conflicts', label: 'Conflicts', View: Conflicts },
];

export function ClusterPage({ tab }: { tab: string | undefined }) {
  const live = useLive<ClusterView>('cluster');
  const View = TABS.find((each) => each.tab === tab)?.View;
  const choices = TABS.map((each) => ({
    label: each.label,
    href: href(each.tab ? `cluster/${each.tab}` : 'cluster'),
    isCurrent: each.tab === tab,
  }));
  return (
    <>
      <PageHead title="Cluster">{live.data && <StateVerdict {...live.data} />}</PageHead>
      <Choices label="About the cluster" look="tabs" choices={choices} />
      <Loaded live={live}>{(view) => (View ? <View {...view} /> : <Empty>There is no such page.</Empty>)}</Loaded>
    </>
  );
}
