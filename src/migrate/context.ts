import type { ClusterView } from '../instance/cluster-view.ts';
import type { Account } from './account.ts';
import type { Choices, Decisions } from './choices.ts';

/** What every step of one migration reads, and the account that it adds to. */
export interface Context {
  /** Unset if neither the input, a flag nor a kubeconfig names one. */
  namespace: string | undefined;
  view: ClusterView;
  choices: Choices;
  decisions: Decisions;
  account: Account;
}
