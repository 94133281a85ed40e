import { z } from 'zod';
import { exportPieces, openInWireshark } from '../../core/analysis/replay/exports.ts';
import { changeFindings, readFindings } from '../../core/analysis/replay/findings.ts';
import { ask, openRecording } from '../../core/analysis/replay/open-recording.ts';
import {
  exportSchema,
  QUERIES,
  type QueryName,
  selectionSchema,
} from '../../core/analysis/replay/queries.ts';
import { isInScratch } from '../../core/base/scratch.ts';
import { findingSchema } from '../../core/format/findings.ts';
import { isUploaded } from '../uploads/uploads.ts';
import { anchors } from './anchors.ts';
import { procedure } from './procedure.ts';

const id = z.uuid();
const located = z.object({ location: z.string().min(1).max(4096) });
const question = z
  .object({ id, name: z.enum(Object.keys(QUERIES) as QueryName[]), query: z.unknown() })
  .transform(({ id, name, query }, context) => {
    const { data, error } = QUERIES[name].safeParse(query);
    for (const { path, message } of error?.issues ?? [])
      context.addIssue({ code: 'custom', path, message });
    return { id, name, query: data };
  });

export const replay = {
  /** Progress, then a summary whenever more has been read. Aborting closes the recording. */
  open: procedure
    .input(located.extend({ anchors: anchors.optional() }))
    .handler(({ input, signal }) => {
      const { location, anchors } = input;
      const isTemporary = isUploaded(location) || isInScratch(location);
      return openRecording(location, signal, { anchors, isTemporary });
    }),

  /** One of `QUERIES`, about an open recording. */
  ask: procedure
    .input(question)
    .handler(({ input }): Promise<unknown> => ask(input.id, input.name, input.query as never)),

  export: procedure
    .input(z.object({ id, request: exportSchema }))
    .handler(({ input }) => exportPieces(input.id, input.request)),

  openInWireshark: procedure
    .input(z.object({ id, selection: selectionSchema }))
    .handler(({ input }) => openInWireshark(input.id, input.selection)),

  findings: procedure.input(located).handler(({ input }) => readFindings(input.location)),

  changeFindings: procedure
    .input(located.extend({ put: findingSchema.optional(), remove: z.string().optional() }))
    .handler(({ input }) => changeFindings(input.location, input)),
};
