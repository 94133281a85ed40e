import type { Command } from '@commander-js/extra-typings';

/** A verb's module adds its commands to the program and sets `process.exitCode` on a failed check. */
export interface VerbModule {
  register(program: Command): void;
}

/** Loaded on demand, so that a verb starts without the code of the others. In help order. */
export const verbs: Record<string, () => Promise<VerbModule>> = {
  open: () => import('./verbs/open.ts'),
  serve: () => import('./verbs/serve.ts'),
  init: () => import('./verbs/init.ts'),
  validate: () => import('./verbs/validate.ts'),
  schema: () => import('./verbs/schema.ts'),
  import: () => import('./verbs/import.ts'),
  reach: () => import('./verbs/reach.ts'),
  plan: () => import('./verbs/plan.ts'),
  render: () => import('./verbs/render.ts'),
  build: () => import('./verbs/build.ts'),
  prove: () => import('./verbs/prove.ts'),
  up: () => import('./verbs/up.ts'),
  run: () => import('./verbs/run.ts'),
  mcp: () => import('./verbs/mcp.ts'),
  scan: () => import('./verbs/scan.ts'),
  ps: () => import('./verbs/ps.ts'),
  exec: () => import('./verbs/exec.ts'),
  shell: () => import('./verbs/shell.ts'),
  restart: () => import('./verbs/restart.ts'),
  down: () => import('./verbs/down.ts'),
  reaper: () => import('./verbs/reaper.ts'),
  push: () => import('./verbs/push.ts'),
  pull: () => import('./verbs/pull.ts'),
  mirror: () => import('./verbs/mirror.ts'),
  engagement: () => import('./verbs/engagement.ts'),
  clone: () => import('./verbs/clone.ts'),
  evidence: () => import('./verbs/evidence.ts'),
  vault: () => import('./verbs/vault.ts'),
  receipt: () => import('./verbs/receipt.ts'),
  keys: () => import('./verbs/keys.ts'),
  packets: () => import('./verbs/packets.ts'),
  cast: () => import('./verbs/cast.ts'),
  images: () => import('./verbs/images.ts'),
  engine: () => import('./verbs/engine.ts'),
  remote: () => import('./verbs/remote.ts'),
  devbox: () => import('./verbs/devbox.ts'),
  doctor: () => import('./verbs/doctor.ts'),
  demo: () => import('./verbs/demo.ts'),
  completion: () => import('./verbs/completion.ts'),
};
