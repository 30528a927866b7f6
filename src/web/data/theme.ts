import { computed, effect, signal } from '@preact/signals';

const KEY = 'watchbill-theme';

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
const system = signal(prefersDark.matches ? 'dark' : 'light');
const chosen = signal(localStorage.getItem(KEY));

prefersDark.addEventListener('change', ({ matches }) => (system.value = matches ? 'dark' : 'light'));

export const theme = computed(() => chosen.value ?? system.value);

effect(() => void (document.documentElement.dataset['theme'] = theme.value));

/** Going back to what the system prefers follows the system again. */
export function switchTheme(): void {
  const next = theme.value === 'dark' ? 'light' : 'dark';
  chosen.value = next === system.value ? null : next;
  if (chosen.value) localStorage.setItem(KEY, next);
  else localStorage.removeItem(KEY);
}
