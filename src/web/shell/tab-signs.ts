import { useEffect } from 'preact/hooks';
import { usePlace } from '../data/paths.ts';
import { loss, status } from '../data/runtime.ts';
import alarm from '../icons/alarm.svg';
import calm from '../icons/calm.svg';
import lost from '../icons/lost.svg';
import { SECTIONS } from './shortcuts.tsx';

/** The icon for a lost runtime cannot be fetched when it is needed. */
new Image().src = lost;

/** The tab's title and icon, which tell of trouble while another tab is in front. */
export function TabSigns(): null {
  const [page = '', id] = usePlace().parts;
  const { down = 0, stale = 0, firing = 0 } = status.value?.tasks ?? {};
  const trouble = down > 0 ? `${down} down` : stale > 0 ? `${stale} stale` : firing > 0 ? `${firing} firing` : '';
  const [sign, icon] = loss.value === undefined ? [trouble, trouble ? alarm : calm] : ['offline', lost];
  const name = page === 'tasks' ? id : SECTIONS.find((section) => section.page === page)?.label;
  const title = `${sign && `(${sign}) `}${name ? `${name} · ` : ''}Watchbill`;
  useEffect(() => {
    document.title = title;
    document.querySelector('link[rel=icon]')?.setAttribute('href', icon);
  }, [title, icon]);
  return null;
}
