import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { dirname, join } from 'node:path';
import { git } from '../source/git.ts';

/** The user's identity, hooks, signing and ignore rules play no part in the demo's commits, and still do in their own. */
const SETTINGS = Object.entries({
  'user.name': 'Watchbill demo',
  'user.email': 'demo@example.com',
  'commit.gpgSign': 'false',
  'core.hooksPath': devNull,
  'core.excludesFile': devNull,
  'core.attributesFile': devNull,
}).flatMap(([name, value]) => ['-c', `${name}=${value}`]);

/** Each change gives the id of its commit. */
export class DemoRepository {
  readonly directory: string;

  constructor(directory: string) {
    this.directory = directory;
  }

  async create(files: Record<string, string>, message: string): Promise<string> {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.directory, name)), { recursive: true });
      writeFileSync(join(this.directory, name), content);
    }
    await this.#git('init', '--quiet', '--initial-branch=main');
    await this.#git('add', '--all');
    return this.#commit('commit', '--quiet', '--message', message);
  }

  async replace(name: string, before: string, after: string, message: string): Promise<string> {
    const file = join(this.directory, name);
    writeFileSync(file, readFileSync(file, 'utf8').replace(before, after));
    return this.#commit('commit', '--quiet', '--message', message, '--', name);
  }

  revert(commit: string): Promise<string> {
    return this.#commit('revert', '--no-edit', commit);
  }

  async #commit(...args: string[]): Promise<string> {
    await this.#git(...args);
    return (await this.#git('rev-parse', 'HEAD')).trim();
  }

  #git(...args: string[]): Promise<string> {
    return git(this.directory, [...SETTINGS, ...args]);
  }
}
