import type { Command } from '@commander-js/extra-typings';

/** A verb's module adds its commands to the program and sets `process.exitCode` on a failed check. */
interface VerbModule {
  register(program: Command): void;
}

interface Verb {
  name: string;
  /** Its heading in the help. */
  group: string;
  load(): Promise<VerbModule>;
}

/** Loaded on demand, so that a verb starts without the code of the others. */
const groups: Record<string, Record<string, Verb['load']>> = {
  'The studio': {
    open: () => import('./verbs/open.ts'),
    serve: () => import('./verbs/serve.ts'),
    demo: () => import('./verbs/demo.ts'),
  },
  Design: {
    init: () => import('./verbs/init.ts'),
    generate: () => import('./verbs/generate.ts'),
    validate: () => import('./verbs/validate.ts'),
    schema: () => import('./verbs/schema.ts'),
    import: () => import('./verbs/import.ts'),
    reach: () => import('./verbs/reach.ts'),
    plan: () => import('./verbs/plan.ts'),
  },
  'Build and share': {
    build: () => import('./verbs/build.ts'),
    prove: () => import('./verbs/prove.ts'),
    render: () => import('./verbs/render.ts'),
    push: () => import('./verbs/push.ts'),
    pull: () => import('./verbs/pull.ts'),
    mirror: () => import('./verbs/mirror.ts'),
  },
  Run: {
    up: () => import('./verbs/up.ts'),
    ps: () => import('./verbs/ps.ts'),
    exec: () => import('./verbs/exec.ts'),
    shell: () => import('./verbs/shell.ts'),
    restart: () => import('./verbs/restart.ts'),
    down: () => import('./verbs/down.ts'),
    reaper: () => import('./verbs/reaper.ts'),
  },
  'Play and evaluate': {
    run: () => import('./verbs/run.ts'),
    eval: () => import('./verbs/eval.ts'),
    mcp: () => import('./verbs/mcp.ts'),
    scan: () => import('./verbs/scan.ts'),
    engagement: () => import('./verbs/engagement.ts'),
    clone: () => import('./verbs/clone.ts'),
  },
  Replay: {
    trace: () => import('./verbs/trace.ts'),
    timeline: () => import('./verbs/timeline.ts'),
    packets: () => import('./verbs/packets.ts'),
    cast: () => import('./verbs/cast.ts'),
  },
  Review: {
    evidence: () => import('./verbs/evidence.ts'),
    vault: () => import('./verbs/vault.ts'),
    receipt: () => import('./verbs/receipt.ts'),
    verifier: () => import('./verbs/verifier.ts'),
    keys: () => import('./verbs/keys.ts'),
  },
  'This machine': {
    doctor: () => import('./verbs/doctor.ts'),
    records: () => import('./verbs/records.ts'),
    images: () => import('./verbs/images.ts'),
    engine: () => import('./verbs/engine.ts'),
    remote: () => import('./verbs/remote.ts'),
    devbox: () => import('./verbs/devbox.ts'),
    completion: () => import('./verbs/completion.ts'),
  },
};

export const verbs: Verb[] = Object.entries(groups).flatMap(([group, members]) =>
  Object.entries(members).map(([name, load]) => ({ name, group, load })),
);

/** What people who know other tools type first, and no spelling check would lead them from. */
export const USUAL_GUESSES = new Map(
  Object.entries({
    verify: 'evidence verify',
    replay: 'open',
    review: 'open',
    new: 'init',
    lint: 'validate',
    start: 'up',
    deploy: 'up',
    stop: 'down',
    destroy: 'down',
    list: 'ps',
    status: 'ps',
    ssh: 'shell',
  }),
);
