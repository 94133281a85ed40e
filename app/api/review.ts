import { z } from 'zod';
import { readEval } from '../../core/analysis/eval/open-eval.ts';
import { reviewEval } from '../../core/analysis/eval/review-eval.ts';
import { checkReceiptFile } from '../../core/analysis/review/receipt/receipt-file.ts';
import { reviewVault } from '../../core/analysis/review/review.ts';
import { openForStudio, verifyMany } from '../../core/analysis/review/studio.ts';
import { readItem } from '../../core/storage/journal/read-item.ts';
import { digest, keyText, vaultAnchors } from './anchors.ts';
import { procedure } from './procedure.ts';

const path = z.string().min(1);

export const review = {
  /** Progress while an archive is unpacked, then what is there. */
  open: procedure
    .input(z.object({ location: path, secret: keyText }))
    .handler(({ input, signal }) => openForStudio(input.location, input.secret, signal)),

  vault: procedure
    .input(
      vaultAnchors.extend({
        folder: path,
        opened: path.optional(),
        format: z.enum(['journal', 'vault']),
      }),
    )
    .handler(({ input, signal }) => reviewVault(input, signal)),

  /** A verdict for each thing in a folder, as it is reached. */
  many: procedure
    .input(z.object({ folder: path }))
    .handler(({ input: { folder }, signal }) =>
      verifyMany(folder, { signal, verifyEval: (file) => readEval(file, { signal }) }),
    ),

  eval: procedure
    .input(vaultAnchors.extend({ location: path, opened: path.optional() }))
    .handler(({ input: { location, ...anchors }, signal }) =>
      reviewEval(location, { ...anchors, isLogTrusted: anchors.digestsConfirmed, signal }),
    ),

  receipt: procedure
    .input(vaultAnchors.extend({ file: path, record: path.optional() }))
    .handler(({ input }) => checkReceiptFile(input)),

  item: procedure
    .input(z.object({ folder: path, digest }))
    .handler(({ input }) => readItem(input.folder, input.digest)),
};
