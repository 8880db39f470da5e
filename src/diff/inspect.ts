import { compare, type Difference } from '../drift/compare.ts';
import { isSame } from '../drift/values.ts';
import { hasCode, UnreachableError } from '../kube/errors.ts';
import type { Address } from '../kube/paths.ts';
import type { Manifest } from '../manifests/parse.ts';
import { textAt } from '../object/path.ts';
import { groupOf, type KubeObject } from '../object/types.ts';
import type { Cluster } from './cluster.ts';
import { withNulls } from './nulls.ts';
import { leavesArgoOutOfSync } from './out-of-sync.ts';
import { isBookkeeping, LAST_APPLIED, manifestPolicy } from './policy.ts';
import { redacted, safeMessage, withStringDataFolded } from './secrets.ts';

const HOOK_ANNOTATIONS = ['helm.sh/hook', 'argocd.argoproj.io/hook'];
const ATTEMPTS = 4;

export interface Finding extends Difference {
  /** A default that Argo CD shows as OutOfSync under `ServerSideApply=true`. */
  isOutOfSync: boolean;
}

/** The verdict on one object. Its values are safe to print. */
export interface Inspection {
  manifest: Manifest;
  namespace: string | undefined;
  status: 'InSync' | 'Drifted' | 'Missing' | 'Skipped' | 'Error';
  findings: Finding[];
  /** Why there is no verdict. */
  reason?: string;
}

export class Inspector {
  readonly #cluster: Cluster;
  readonly #foreignManagers: string[];
  /** The kinds whose CRDs are in the input, as `Kind.group`. */
  readonly #kindsDefined: Set<string>;

  constructor(cluster: Cluster, manifests: Manifest[], foreignManagers: string[]) {
    this.#cluster = cluster;
    this.#foreignManagers = foreignManagers;
    const crds = manifests
      .map(({ object }) => object)
      .filter(({ kind }) => kind === 'CustomResourceDefinition');
    this.#kindsDefined = new Set(
      crds.map((crd) => [textAt(crd, ['spec', 'names', 'kind']), textAt(crd, ['spec', 'group'])].join('.')),
    );
  }

  /** One object's trouble costs no other its verdict. It throws only if the cluster cannot be used at all. */
  async inspect(manifest: Manifest): Promise<Inspection> {
    const { object } = manifest;
    const result: Inspection = {
      manifest,
      namespace: object.metadata.namespace,
      status: 'Missing',
      findings: [],
    };
    if (HOOK_ANNOTATIONS.some((key) => object.metadata.annotations?.[key])) {
      return { ...result, status: 'Skipped', reason: 'a hook, which Argo CD does not compare either' };
    }
    try {
      const address = await this.#cluster.addressOf(object);
      if (!address && this.#kindsDefined.has(`${object.kind}.${groupOf(object.apiVersion)}`)) return result;
      if (!address) {
        throw new Error(
          `the cluster serves no ${object.kind} in ${object.apiVersion}; is its CRD installed?`,
        );
      }
      result.namespace = address.namespace;
      const findings = await this.#findings(withStringDataFolded(object), address);
      if (!findings) return result;
      return {
        ...result,
        findings,
        status: findings.some(({ verdict }) => verdict === 'drift') ? 'Drifted' : 'InSync',
      };
    } catch (error) {
      if (error instanceof UnreachableError || hasCode(error, 401)) throw error;
      return { ...result, status: 'Error', reason: safeMessage(object, error) };
    }
  }

  async #findings(expected: KubeObject, address: Address, attempt = 1): Promise<Finding[] | undefined> {
    const live = await (attempt === 1
      ? this.#cluster.readInBulk(expected, address)
      : this.#cluster.read(address));
    if (!live) return undefined;
    try {
      const differences = await this.#differences(expected, live, address);
      return withNulls(differences, expected, live)
        .filter(({ path }) => path[2] !== LAST_APPLIED)
        .map((difference) => {
          const shown = redacted(live, difference);
          // A fix would have to spell the value out.
          return { ...shown, isOutOfSync: shown === difference && leavesArgoOutOfSync(live, difference) };
        })
        .map((finding) => (this.#isDeclaredForeign(finding) ? { ...finding, verdict: 'foreign' } : finding));
    } catch (error) {
      // The dry run is tied to the version that was read, and the object has moved on.
      if (!hasCode(error, 404, 409) || attempt === ATTEMPTS) throw error;
      return this.#findings(expected, address, attempt + 1);
    }
  }

  async #differences(expected: KubeObject, live: KubeObject, address: Address): Promise<Difference[]> {
    // Many objects are stored just as they were written. Then there is nothing for a dry run to explain.
    if (isSame(expected.spec, live.spec)) {
      const plain = compare({ expected, live }, (addition) =>
        isBookkeeping(addition) ? 'foreign' : 'drift',
      );
      if (plain.every(({ verdict }) => verdict !== 'drift')) return plain;
    }
    const defaulted = await this.#cluster.render(expected, live, address);
    return compare({ expected, live, defaulted }, manifestPolicy(expected, live, this.#foreignManagers));
  }

  /** The user's word also covers a controller that overwrites what the manifest sets. */
  #isDeclaredForeign({ verdict, manager = '' }: Difference): boolean {
    return verdict === 'drift' && this.#foreignManagers.includes(manager);
  }
}
