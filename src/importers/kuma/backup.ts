import { UsageError } from '../../text/errors.ts';
import { readDocuments } from '../input/files.ts';
import { Row, type Installation } from './installation.ts';

/** The JSON that Settings, Backup, Export writes in Kuma 1.x. */
export function readBackup(path: string): Installation {
  const [backup] = readDocuments(path);
  if (!backup?.isMap || !backup.get('monitorList').isSet)
    throw new UsageError(`${path} is neither a SQLite database nor an Uptime Kuma backup, which has a monitorList`);
  const rowsOf = (key: string): Row[] => {
    const list = backup.get(key);
    return (list.isMap ? list.entries().map(([, item]) => item) : list.items()).map((item) => new Row(item));
  };
  const monitors = rowsOf('monitorList');
  const byMonitor = <T>(read: (monitor: Row) => T) => new Map(monitors.map((monitor) => [monitor.id, read(monitor)]));
  return {
    monitors,
    notifications: rowsOf('notificationList'),
    proxies: rowsOf('proxyList'),
    maintenance: [],
    notificationsOf: byMonitor((monitor) =>
      monitor
        .get('notificationIDList')
        .entries()
        .flatMap(([id, isOn]) => (isOn.flag() ? id : [])),
    ),
    maintenanceOf: new Map(),
    tagsOf: byMonitor((monitor) =>
      monitor
        .get('tags')
        .items()
        .map((tag) => [tag.get('name').text() ?? '', tag.get('value').text() ?? '']),
    ),
  };
}
