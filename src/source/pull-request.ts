/** The page at which a forge opens a pull request for a branch. */

type Link = (site: string, path: string, branch: string, target: string | null) => string | null;

const inPath = (name: string): string => name.split('/').map(encodeURIComponent).join('/');
const compare: Link = (site, path, branch, target) =>
  `${site}/${path}/compare/${target === null ? '' : `${inPath(target)}...`}${inPath(branch)}`;
const query = (values: Record<string, string | null>): string =>
  new URLSearchParams(
    Object.entries(values).filter((entry): entry is [string, string] => entry[1] !== null),
  ).toString();

const github: Link = (...parts) => `${compare(...parts)}?quick_pull=1`;
const gitlab: Link = (site, path, branch, target) =>
  `${site}/${path}/-/merge_requests/new?${query({ 'merge_request[source_branch]': branch, 'merge_request[target_branch]': target })}`;
const bitbucketCloud: Link = (site, path, source, dest) =>
  `${site}/${path}/pull-requests/new?${query({ source, dest })}`;
/** Its clone URLs end in `scm/PROJECT/NAME` over HTTP, and `PROJECT/NAME` over ssh. `~ada` is a person's project. */
const bitbucketServer: Link = (site, path, branch, target) => {
  const [, context = '', person, project, name] = /^(?:(.*?)scm\/)?(~)?([^/]+)\/([^/]+)$/.exec(path) ?? [];
  if (!name) return null;
  const refs = { sourceBranch: `refs/heads/${branch}`, targetBranch: target && `refs/heads/${target}` };
  return `${site}/${context}${person ? 'users' : 'projects'}/${project}/repos/${name}/pull-requests?create&${query(refs)}`;
};

const PUBLIC_FORGES = new Map([
  ['github.com', github],
  ['gitlab.com', gitlab],
  ['bitbucket.org', bitbucketCloud],
  ['codeberg.org', compare],
  ['gitea.com', compare],
]);
const NAMED_FORGES = Object.entries({ github, gitlab, gitea: compare, forgejo: compare, bitbucket: bitbucketServer });

/** `said` is the output of the push. For a forge on a host of its own, a link in it is surer than the host's name. */
export function pullRequestUrl(remote: string, branch: string, target: string | null, said = ''): string | null {
  const { host = '', site = '', path = '' } = webAddressOf(remote) ?? {};
  const known = PUBLIC_FORGES.get(host);
  if (known) return known(site, path, branch, target);
  // A name with no dot is likely an alias from ssh's config.
  const named = host.includes('.') ? NAMED_FORGES.find(([name]) => host.includes(name))?.[1] : undefined;
  return printedLink(said, branch) ?? named?.(site, path, branch, target) ?? null;
}

function webAddressOf(remote: string): { host: string; site: string; path: string } | undefined {
  const text = remote.includes('://') ? remote : remote.replace(/^([^/:]+):\/?/, 'ssh://$1/');
  if (!URL.canParse(text)) return undefined;
  const url = new URL(text);
  const name = url.hostname.toLowerCase();
  // The public forges take ssh on port 443 under these names.
  const bare = name.replace(/^(ssh|altssh|www)\./, '');
  const host = PUBLIC_FORGES.has(bare) ? bare : name;
  const site = /^https?:$/.test(url.protocol) && host === name ? url.origin : `https://${host}`;
  return { host, site, path: url.pathname.replace(/^\/+|(\.git)?\/*$/g, '') };
}

function printedLink(said: string, branch: string): string | undefined {
  const links = Array.from(said.matchAll(/^remote:\s+(https?:\/\/[!-~]+)/gm), ([, link = '']) => link);
  const found = links.find(
    (link) => URL.canParse(link) && [branch, encodeURIComponent(branch)].some((name) => link.includes(name)),
  );
  return found && Object.assign(new URL(found), { username: '', password: '' }).href;
}
