import type { Intent } from '../exposure/model.ts';
import { messageOf } from '../object/text.ts';
import type { KubeObject } from '../object/types.ts';
import { isControlledBy } from '../plan/custody.ts';
import {
  type ChildId,
  idOf,
  nameOf,
  planChild,
  planRemovals,
  type Situation,
  type Step,
} from '../plan/plan.ts';
import type { Desired } from '../render/desired.ts';
import type { Caches } from './caches.ts';
import type { Children } from './children.ts';
import type { Executor, Outcome } from './executor.ts';
import type { Ledger } from './ledger.ts';

/** One pass over one parent. */
export interface Pass extends Situation {
  ledger: Ledger;
  /** A wanted name may be held by an object that no watch shows, so it is looked up before it is created. */
  expectsStrangers: boolean;
  /** Set by the pass: it depends on an object that no watch shows, and has to look again. */
  sawStranger: boolean;
}

/** Brings the children of one intent in line: looks, plans and executes. */
export class Converger {
  readonly #caches: Caches;
  readonly #children: Children;
  readonly #executor: Executor;

  constructor(caches: Caches, children: Children, executor: Executor) {
    this.#caches = caches;
    this.#children = children;
    this.#executor = executor;
  }

  async converge(intent: Intent, wanted: Desired[], pass: Pass): Promise<Outcome[]> {
    if (intent.refusal) return [{ problem: intent.refusal }];
    // Read now, with the state that the intent was made from. A child that turns up later may change the intent.
    const controlled = this.#children.controlledBy(pass.parent);
    const outcomes = (await Promise.all(wanted.map((desired) => this.#convergeChild(desired, pass)))).flat();
    // What is being replaced keeps serving until all of its replacement is in place.
    const isInPlace = outcomes.every(({ problem, isUndecided }) => !isUndecided && !problem);
    if (!isInPlace) return outcomes;
    const existing = [...controlled, ...(await this.#former(intent, wanted, pass))];
    const distinct = new Map(existing.map((live) => [live.metadata.uid, live]));
    const removals = planRemovals(intent, wanted, [...distinct.values()], pass.parent);
    return [...outcomes, ...(await this.#execute(removals, pass))];
  }

  async #convergeChild(desired: Desired, pass: Pass): Promise<Outcome[]> {
    const child = idOf(desired);
    const problem = this.#caches.problemWith(child.type, pass.parent.metadata.namespace);
    if (problem) return [{ problem }];
    let live: KubeObject | undefined;
    try {
      live = await this.#look(child, pass);
    } catch (error) {
      return [{ error: new Error(`cannot read ${nameOf(child)}: ${messageOf(error)}`), isUndecided: true }];
    }
    return this.#execute(planChild(desired, live, pass), pass);
  }

  /** Unwanted children that were here on the last pass. One that is not in the cache may have only lost its label. */
  async #former(intent: Intent, wanted: Desired[], pass: Pass): Promise<KubeObject[]> {
    const { parent, ledger } = pass;
    const isWanted = (child: ChildId): boolean =>
      wanted.some((desired) => nameOf(idOf(desired)) === nameOf(child));
    const former = ledger.records
      .filter(
        ({ child, exists }) =>
          exists && !isWanted(child) && (intent.ingressNames?.includes(child.name) ?? true),
      )
      .filter(
        ({ child }) => this.#caches.availability(child.type, parent.metadata.namespace).is === 'synced',
      );
    const found = await Promise.all(former.map(({ child }) => this.#look(child, pass, false)));
    return found.filter((live) => live !== undefined);
  }

  async #look(child: ChildId, pass: Pass, isWanted = true): Promise<KubeObject | undefined> {
    const record = pass.ledger.of(child);
    let live = this.#children.cached(child, pass.parent);
    if (record.isCacheInDoubt || (!live && (record.exists ?? pass.expectsStrangers))) {
      live = await this.#children.fetch(child, pass.parent);
      record.isCacheInDoubt = false;
      if (isWanted && live && !this.#children.cached(child, pass.parent)) pass.sawStranger = true;
    }
    record.exists = live !== undefined && (isWanted || isControlledBy(live, pass.parent));
    return live;
  }

  #execute(steps: Step[], pass: Pass): Promise<Outcome[]> {
    return Promise.all(steps.map((step) => this.#executor.execute(step, pass.ledger.of(step.child), pass)));
  }
}
