import { PROC, readIfThere } from './proc.ts';

export interface Mount {
  path: string;
  type: string;
  /** The same for every mount of one file system. */
  device: string;
  /** The file system itself. A sandbox's read-only view of one does not stop others from filling it. */
  readOnly: boolean;
}

const DISKS = new Set([
  'bcachefs',
  'btrfs',
  'exfat',
  'ext2',
  'ext3',
  'ext4',
  'f2fs',
  'jfs',
  'ntfs3',
  'reiserfs',
  'ubifs',
  'vfat',
  'xfs',
  'zfs',
]);
/** Always full, and never a worry. */
const IMAGES = new Set(['erofs', 'iso9660', 'squashfs']);
const OTHER_LOCAL = new Set(['devtmpfs', 'overlay', 'ramfs', 'rootfs', 'tmpfs']);

/** Any type that is not known here may wait for a server or a daemon. */
export function isLocal({ type }: Mount): boolean {
  return DISKS.has(type) || IMAGES.has(type) || OTHER_LOCAL.has(type);
}

/** By path: where several share one, the one on top. Empty on a system with no such table. */
export async function readMounts(proc = PROC): Promise<Map<string, Mount>> {
  const mounts = new Map<string, Mount>();
  for (const line of (await readIfThere(`${proc}/self/mountinfo`))?.split('\n') ?? []) {
    const [own = '', shared] = line.split(' - ');
    if (shared === undefined) continue;
    const [, , device = '', , escaped = ''] = own.split(' ');
    const [type = '', , sharedOptions = ''] = shared.split(' ');
    const path = escaped.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));
    // After an error ext4 stops writing, which newer kernels show as an option of its own.
    const readOnly = /(^|,)(emergency_)?ro(,|$)/.test(sharedOptions);
    mounts.set(path, { path, type, device, readOnly });
  }
  return mounts;
}

/** Where each local disk is mounted, once each, and the root unless it is an image. */
export function diskPaths(mounts: Map<string, Mount>): string[] {
  const byDevice = new Map<string, string>();
  for (const { path, type, device, readOnly } of [...mounts.values()].toSorted(
    (a, b) => a.path.length - b.path.length,
  )) {
    const isImage = IMAGES.has(type) || (type === 'overlay' && readOnly);
    if ((path === '/' ? !isImage : DISKS.has(type)) && !byDevice.has(device)) byDevice.set(device, path);
  }
  return mounts.size === 0 ? ['/'] : [...byDevice.values()];
}

/** `/`, `/var` and `/var/log`, for the last of those. */
export function stepsTo(path: string): string[] {
  const names = path.split('/').filter(Boolean);
  return ['/', ...names.map((_, i) => `/${names.slice(0, i + 1).join('/')}`)];
}
