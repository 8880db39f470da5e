import { PAUSED_ANNOTATION } from '../api/names.ts';
import type { Problem } from '../api/problem.ts';
import { ARGOCD, EXPOSURE, GATEWAY, INGRESS, INGRESS_CLASS, SERVICE } from '../api/resources.ts';
import { intentsOf } from '../exposure/intents.ts';
import type { Intent, Surroundings } from '../exposure/model.ts';
import { warningsOf } from '../exposure/warnings.ts';
import type { KubeObject, ResourceType } from '../object/types.ts';
import { isControlledBy } from '../plan/custody.ts';
import { idOf, isPaused, nameOf } from '../plan/plan.ts';
import { type Desired, desiredOf } from '../render/desired.ts';
import { statementOf, syncedOf } from '../status/status.ts';
import type { Caches } from './caches.ts';
import type { Converger, Pass } from './converger.ts';
import type { Outcome } from './executor.ts';
import { HostClaims } from './host-claims.ts';
import { parseParentKey, Priority, type Schedule } from './keys.ts';
import { Ledger } from './ledger.ts';
import type { Reporter } from './reporter.ts';
import type { Triggers } from './triggers.ts';

/** Every pass reads these. Acting before they are listed would write what the next pass takes back. */
const ALWAYS_READ = [ARGOCD, EXPOSURE, INGRESS, SERVICE, INGRESS_CLASS];
const STRANGER_POLL_MS = 2000;
const STRANGER_POLLS_PER_SECOND = 10;
const PAUSED: Problem = {
  reason: 'Paused',
  message: `paused; remove the annotation ${PAUSED_ANNOTATION} to resume`,
};

export interface Collaborators {
  caches: Caches;
  triggers: Triggers;
  converger: Converger;
  reporter: Reporter;
  schedule: Schedule;
  isDryRun: boolean;
}

/** One pass over one parent: from what it asks for, through its children, to what is said about it. */
export class Reconciler {
  readonly #with: Collaborators;
  readonly #claims: HostClaims;
  readonly #ledgers = new Map<string, Ledger>();
  readonly #polling = new Set<string>();

  constructor(collaborators: Collaborators) {
    this.#with = collaborators;
    this.#claims = new HostClaims((key) => collaborators.schedule('sync', key, Priority.backlog));
  }

  /** The parents that something is remembered about. After a new list, some of them may be gone. */
  get known(): Iterable<string> {
    return this.#ledgers.keys();
  }

  async reconcile(key: string, priority: number): Promise<Outcome[]> {
    const { caches, triggers, reporter } = this.#with;
    const [type, namespace, name] = parseParentKey(key);
    const parent = caches.find(type, namespace, name);
    if (!parent || parent.metadata.deletionTimestamp) return this.#forget(key, namespace);
    // A cache wakes every parent when it stops being pending.
    if (this.#isPending(ALWAYS_READ)) return [];

    reporter.passBegins(key);
    const around = triggers.surroundings(key, namespace);
    const intents = intentsOf(parent, around).map((intent) => this.#withTrueCause(intent, namespace));
    const exposures = intents.flatMap(({ exposure }) => exposure ?? []);
    const warnings = [
      ...warningsOf(parent, intents, around),
      ...this.#claims.update(key, namespace, exposures),
    ];
    const wanted = intents.map(({ exposure }) => (exposure ? desiredOf(parent, exposure) : []));
    const pass = this.#begin(key, parent, around);
    const needsGateways = exposures.some(({ carrier }) => carrier.kind === 'gateway');
    if (
      this.#isPending([...wanted.flat().map(({ kind }) => kind.type), ...(needsGateways ? [GATEWAY] : [])])
    ) {
      return [];
    }

    // Looking a child up is also what makes a change to it wake this parent.
    const cached = wanted.flat().map(({ kind, object }) => around.find(kind.type, object.metadata.name));
    const outcomes = isPaused(parent)
      ? leftAsTheyAre(cached, parent)
      : await this.#converge(intents, wanted, pass);
    this.#scheduleNext(key, pass, outcomes);
    reporter.tellWrites(
      parent,
      outcomes.flatMap(({ account }) => account ?? []),
      priority,
    );
    if (outcomes.some(({ isUndecided }) => isUndecided)) return outcomes;

    const problems = outcomes.flatMap(({ problem }) => problem ?? []);
    const findings = { intents, problems, warnings, children: outcomes.flatMap(({ live }) => live ?? []) };
    const statement = statementOf(parent, findings, (elsewhere, gateway) =>
      triggers.find(key, GATEWAY, elsewhere ?? namespace, gateway),
    );
    reporter.tellFindings(parent, findings, statement, priority);
    return outcomes;
  }

  async #converge(intents: Intent[], wanted: Desired[][], pass: Pass): Promise<Outcome[]> {
    const { converger } = this.#with;
    const outcomes = await Promise.all(
      intents.map((intent, index) => converger.converge(intent, wanted[index] ?? [], pass)),
    );
    pass.ledger.tidy(new Set(wanted.flat().map((desired) => nameOf(idOf(desired)))), performance.now());
    return outcomes.flat();
  }

  #begin(key: string, parent: KubeObject, around: Surroundings): Pass {
    let ledger = this.#ledgers.get(key);
    if (!ledger || ledger.parentUid !== parent.metadata.uid) {
      ledger = new Ledger(parent.metadata.uid);
      this.#ledgers.set(key, ledger);
    }
    // A dry run gets no 409 to tell it that a name is taken.
    const expectsStrangers = this.#with.isDryRun || syncedOf(parent)?.status === 'False';
    return {
      parent,
      ledger,
      expectsStrangers,
      sawStranger: false,
      defaultIngressClasses: () => around.defaultIngressClasses(),
    };
  }

  #scheduleNext(key: string, pass: Pass, outcomes: Outcome[]): void {
    const delays = outcomes.flatMap(({ retryInMs }) => retryInMs ?? []);
    if (delays.length > 0) this.#with.schedule('sync', key, Priority.edit, Math.ceil(Math.min(...delays)));

    if (pass.sawStranger) this.#polling.add(key);
    else this.#polling.delete(key);
    const pollMs = Math.max(STRANGER_POLL_MS, (this.#polling.size / STRANGER_POLLS_PER_SECOND) * 1000);
    if (pass.sawStranger) this.#with.schedule('sync', key, Priority.backlog, pollMs);
  }

  /** An ArgoCD that cannot be read is not a missing one. */
  #withTrueCause(intent: Intent, namespace: string): Intent {
    const problem =
      intent.refusal?.reason === 'ArgoCDNotFound'
        ? this.#with.caches.problemWith(ARGOCD, namespace)
        : undefined;
    return problem?.reason === 'ApiUnavailable' ? { ...intent, refusal: problem } : intent;
  }

  #isPending(types: ResourceType[]): boolean {
    return types.some((type) =>
      this.#with.caches.allOf(type).some(({ availability }) => availability.is === 'pending'),
    );
  }

  #forget(key: string, namespace: string): Outcome[] {
    this.#ledgers.delete(key);
    this.#polling.delete(key);
    this.#claims.update(key, namespace, []);
    this.#with.triggers.forget(key);
    this.#with.reporter.forget(key);
    return [];
  }
}

function leftAsTheyAre(children: (KubeObject | undefined)[], parent: KubeObject): Outcome[] {
  return [
    { problem: PAUSED },
    ...children.filter((live) => live && isControlledBy(live, parent)).map((live) => ({ live })),
  ];
}
