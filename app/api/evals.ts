import { z } from 'zod';
import { compareSamples, topologyOf } from '../../core/analysis/eval/compare.ts';
import { evalKind, openEval } from '../../core/analysis/eval/open-eval.ts';
import { searchEval } from '../../core/analysis/eval/search.ts';
import { readScript } from '../../core/challenge/script.ts';
import { previewWithholding } from '../../core/eval/seal-eval.ts';
import { resumeEvalInStudio, startEvalInStudio } from '../../core/eval/studio-evals.ts';
import { evalSealChoices, sealInStudio } from '../../core/eval/studio-seal.ts';
import { MAX_PLANNED } from '../../core/format/eval/plan.ts';
import { EVAL_ID, MAX_CONCURRENCY, MAX_SAMPLES } from '../../core/format/eval/stored.ts';
import { MAX_TIME_LIMIT_SECONDS } from '../../core/run/job-options.ts';
import { askToStop } from '../../core/storage/eval/eval-store.ts';
import { watchEvals } from '../../core/storage/eval/read-eval.ts';
import { inProcessLauncher } from '../runs/attach.ts';
import { anchors } from './anchors.ts';
import { procedure } from './procedure.ts';
import { sealRequest, withhold } from './sealing.ts';

const path = z.string().min(1).max(4096);
const stored = z.object({ id: z.string().regex(EVAL_ID) });
const trust = z.boolean().optional();
const seals = z.record(z.string(), z.string()).nullable();
const sample = z.object({ id: z.string(), epoch: z.int(), record: path.nullable(), seals });
const logFile = path.nullable();

const starting = new Map<string, Promise<{ id: string }>>();

/** A first build takes minutes, in which a reloaded window or a second one may ask for the same. */
function startOnce(request: object, start: () => Promise<{ id: string }>): Promise<{ id: string }> {
  const key = JSON.stringify({ ...request, trust: undefined });
  const started = starting.get(key) ?? start().finally(() => starting.delete(key));
  starting.set(key, started);
  return started;
}

export const evals = {
  /** This machine's, newest first, now and whenever any process changes one. */
  watch: procedure.handler(({ signal }) => watchEvals(signal)),

  isEval: procedure
    .input(z.object({ path }))
    .handler(async ({ input }) => (await evalKind(input.path)) !== undefined),

  /** Its rows, then those that change and each new verdict, until it is aborted. */
  open: procedure
    .input(z.object({ location: path, anchors: anchors.optional() }))
    .handler(({ input: { location, anchors }, signal }) =>
      openEval(location, {
        ...anchors,
        isLogTrusted: anchors?.digestsConfirmed,
        remember: true,
        live: true,
        signal,
      }),
    ),

  search: procedure
    .input(
      z.object({
        samples: z.array(sample.extend({ attempt: z.int() })).max(MAX_PLANNED),
        logFile,
        text: z.string(),
      }),
    )
    .handler(({ input, signal }) => searchEval(input, input.text, signal)),

  compare: procedure
    .input(z.object({ a: sample.extend({ logFile }), b: sample.extend({ logFile }) }))
    .handler(({ input, signal }) => compareSamples(input.a, input.b, signal)),

  /** The plan of the range that a record ran, if it says. */
  topology: procedure
    .input(z.object({ record: path, seals }))
    .handler(async ({ input, signal }) => (await topologyOf(input, signal)) ?? null),

  readScript: procedure.input(z.object({ path })).handler(({ input }) => readScript(input.path)),

  /** Returns once the range is built and the plan is fixed. Trust is as for `runs.start`. */
  start: procedure
    .input(
      z.object({
        path,
        challenge: z.string().optional(),
        script: z.string().min(1),
        samples: z.int().min(1).max(MAX_SAMPLES),
        concurrency: z.int().min(1).max(MAX_CONCURRENCY).optional(),
        timeLimitSeconds: z.number().positive().max(MAX_TIME_LIMIT_SECONDS).optional(),
        trust,
      }),
    )
    .handler(({ input }) => startOnce(input, () => startEvalInStudio(inProcessLauncher, input))),

  resume: procedure
    .input(stored.extend({ trust }))
    .handler(({ input }) =>
      startOnce(input, () => resumeEvalInStudio(inProcessLauncher, input.id, input.trust)),
    ),

  /** Whichever process plays it. Says whether one does. */
  stop: procedure.input(stored).handler(({ input }) => askToStop(input.id)),

  /** The keys that can sign, and a free name for the file. */
  sealChoices: procedure
    .input(z.object({ id: z.string().max(1000) }))
    .handler(({ input }) => evalSealChoices(input.id)),

  previewWithholding: procedure
    .input(z.object({ location: path, withhold }))
    .handler(({ input, signal }) => previewWithholding(input.location, input.withhold, signal)),

  seal: procedure
    .input(sealRequest.extend({ location: path, output: path }))
    .handler(({ input, signal }) => sealInStudio(input, signal)),
};
