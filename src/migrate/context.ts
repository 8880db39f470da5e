import type { ClusterView } from '../instance/cluster-view.ts';
import type { Notes } from './notes.ts';
import type { Choices, Decisions } from './choices.ts';

/** What every step of one migration reads, and the notes that it adds to. */
export interface Context {
  /** Unset if neither the input, a flag nor a kubeconfig names one. */
  namespace: string | undefined;
  view: ClusterView;
  choices: Choices;
  decisions: Decisions;
  notes: Notes;
}
