import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { issueReceipt, signEnvelope } from '../../../core/analysis/review/receipt/receipt.ts';
import { verifyLocation } from '../../../core/analysis/review/review.ts';
import { sha256 } from '../../../core/base/sha256.ts';
import {
  addFolder,
  authority,
  copyOf,
  EARLY,
  type Expected,
  flipped,
  KEYED,
  key,
  otherKey,
  place,
  scratch,
  TIMED,
  vectors,
} from './workshop.ts';

function add(name: string, receipt: object, expected: Expected): void {
  writeFileSync(place(`receipt/${name}.json`), `${JSON.stringify(receipt)}\n`);
  vectors.push({ path: `receipt/${name}.json`, ...expected });
}

export async function addReceipts(): Promise<void> {
  const run = join(scratch, 'violated', 'run');
  const judged = async (folder: string) => {
    const report = await verifyLocation(folder);
    return { report, containment: report.containment_findings };
  };
  const held = await judged(join(scratch, 'passes', 'run'));
  const receipt = issueReceipt(held, key);
  const payload = Buffer.from(receipt.payload, 'base64');
  const stamped = (response: Buffer) => ({ ...receipt, timestamp: response.toString('base64') });
  const fails = { ...TIMED, result: 'fails' };
  add('unchecked', receipt, { ...KEYED, result: 'unchecked' });
  add(
    'altered',
    { ...receipt, payload: btoa(String(payload).replace('"anchored":false', '"anchored":true')) },
    { ...KEYED, result: 'fails' },
  );
  add('timestamp', stamped(authority.stamp(sha256(payload))), { ...TIMED, result: 'unchecked' });
  add('timestamp-forged', stamped(flipped(authority.stamp(sha256(payload)), -1)), fails);
  add('timestamp-transplanted', stamped(authority.stamp(sha256('another receipt'))), fails);
  add('timestamp-before-its-end', stamped(authority.stamp(sha256(payload), EARLY)), fails);

  const { report } = await judged(run);
  const lie = JSON.parse(
    atob(issueReceipt({ report, containment: held.containment }, otherKey).payload),
  );
  const both = join(copyOf(run), '..');
  await addFolder('receipt/contradicted', both, { result: 'fails' }, (at) =>
    writeFileSync(at('receipt.json'), JSON.stringify(signEnvelope(lie, otherKey))),
  );
}
