/** The task's half of `open-eval.ts`: one record's verdict and facts. */
import { keptSeals } from '../../storage/record/binding.ts';
import { isS3 } from '../../storage/s3/address.ts';
import type { EvalRecord } from '../../verify/eval/inputs.ts';
import type { Anchors } from '../../verify/inputs.ts';
import type { Report } from '../../verify/report.ts';
import {
  type Checked,
  type KeptAnchor,
  type Memory,
  type RecordRequest,
  rememberedOr,
} from './remembered.ts';
import { checkRecordHere } from './sample-facts.ts';

/** From its bytes, and with its whole report. */
export async function checkAfresh({
  location,
  useKept,
  lastMessage,
}: RecordRequest): Promise<Checked & { report?: Report }> {
  let anchor: KeptAnchor | undefined;
  const lookUp: Anchors['keptSeals'] = async (ids) => {
    const leaseIds = [...new Set(ids)];
    const seals = await keptSeals(leaseIds);
    anchor = { leaseIds, seals: seals ?? null };
    return seals;
  };
  const checked = await checkRecordHere(location, useKept ? lookUp : undefined, lastMessage);
  return { ...checked, anchor };
}

/** Undefined when there is no such record. */
export async function checkRecord(
  request: RecordRequest,
  memory?: Memory,
): Promise<EvalRecord | undefined> {
  if (!memory || isS3(request.location)) return (await checkAfresh(request)).record;
  return rememberedOr(request, memory, () => checkAfresh(request));
}
