// The calls that `explain` makes. All are reads, and need only `applications, get`.
import { parseJson } from '../../object/json.ts';
import { isRecord, listAt, textAt } from '../../object/path.ts';
import type { KubeObject } from '../../object/types.ts';
import { StatusError, type Session } from './session.ts';
import type { Application, ApplicationName, ManagedResource, Rendering, Settings } from './types.ts';

export interface Filter {
  selector?: string;
  project?: string[];
  appNamespace?: string;
}

type Query = Record<string, string | string[] | undefined>;

export class ArgoCdClient {
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
  }

  async settings(): Promise<Settings> {
    // A proxy may pass on only /api/v1. The version is then unknown.
    const about = this.#session.get('/api/version').catch(() => undefined);
    return { ...(await this.#get('settings')), version: textAt(await about, ['Version']) };
  }

  async list({ selector, project, appNamespace }: Filter): Promise<Application[]> {
    const list = await this.#get('applications', { selector, projects: project, appNamespace });
    return listAt(list, ['items']) as Application[];
  }

  async application(name: ApplicationName): Promise<Application> {
    const application = await this.#getOf(name, '');
    if (!textAt(application, ['metadata', 'name'])) {
      throw new Error("the server's answer is not an Application");
    }
    return application as Application;
  }

  async managedResources(name: ApplicationName): Promise<ManagedResource[]> {
    return listAt(await this.#getOf(name, '/managed-resources'), ['items']) as ManagedResource[];
  }

  /** The objects that an earlier revision renders to. */
  async manifests(name: ApplicationName, { revision, revisions }: Rendering): Promise<KubeObject[]> {
    const sourcePositions = revisions?.map((_, index) => String(index + 1));
    const answer = await this.#getOf(
      name,
      '/manifests',
      revisions ? { revisions, sourcePositions } : { revision },
    );
    return listAt(answer, ['manifests']).map((text) => parseJson(String(text)) as KubeObject);
  }

  async #getOf({ name, namespace }: ApplicationName, part: string, query: Query = {}): Promise<object> {
    try {
      return await this.#get(`applications/${encodeURIComponent(name)}${part}`, {
        ...query,
        appNamespace: namespace,
      });
    } catch (error) {
      // Argo CD answers 403 for a missing Application too, so that names cannot be probed.
      if (!(error instanceof StatusError) || error.status !== 403) throw error;
      throw new StatusError(
        403,
        `there is no such Application, or the token lacks "applications, get" on it (${error.message})`,
      );
    }
  }

  async #get(path: string, query: Query = {}): Promise<object> {
    const pairs = Object.entries(query).flatMap(([key, values = []]) =>
      [values].flat().map((value): [string, string] => [key, value]),
    );
    try {
      const answer = await this.#session.get(`/api/v1/${path}?${new URLSearchParams(pairs).toString()}`);
      if (!isRecord(answer)) throw new Error("the server's answer is not Argo CD's");
      return answer;
    } catch (error) {
      if (!isLoginFailure(error)) throw error;
      throw new StatusError(
        401,
        `Argo CD did not accept the login (${error.message}); run \`argocd login\`, or set ARGOCD_AUTH_TOKEN`,
      );
    }
  }
}

export function isLoginFailure(error: unknown): error is StatusError {
  return error instanceof StatusError && error.status === 401;
}
