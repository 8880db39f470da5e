import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { outputOf } from './processes.ts';

/** A local git repository with one branch. */
export class GitRepository {
  static async create(plane) {
    const repository = new GitRepository();
    repository.folder = mkdtempSync(plane.file('git-'));
    repository.url = `file://${repository.folder}`;
    await repository.#git('init', '--initial-branch=main');
    return repository;
  }

  /** `files` maps a path to text, to objects, or to null to delete it. Resolves with the revision. */
  async commit(files) {
    for (const [path, content] of Object.entries(files)) {
      const file = join(this.folder, path);
      mkdirSync(dirname(file), { recursive: true });
      if (content === null) rmSync(file, { recursive: true });
      else writeFileSync(file, typeof content === 'string' ? content : asYaml(content));
    }
    await this.#git('add', '--all');
    await this.#git('-c', 'user.name=test', '-c', 'user.email=', 'commit', '--allow-empty', '-m', 'Change');
    return (await this.#git('rev-parse', 'HEAD')).trim();
  }

  // With no HOME, the user's own git settings do not apply.
  #git(...args) {
    return outputOf('git', args, { cwd: this.folder, env: { PATH: process.env.PATH } });
  }
}

export const asYaml = (objects) =>
  [objects]
    .flat()
    .map((object) => `---\n${JSON.stringify(object)}\n`)
    .join('');
