/**
 * Writes `vectors/` anew, with new keys. It needs tar, openssl and faketime. Each expected result
 * is stated beside the change that should cause it, and none is taken from the verifier.
 */
import { rmSync, writeFileSync } from 'node:fs';
import { vectorPath } from '../../core/verify/testing/vectors.ts';
import { addEvals } from './vectors/evals.ts';
import { addReceipts } from './vectors/receipts.ts';
import { addRecords } from './vectors/records.ts';
import { addVaults } from './vectors/vaults.ts';
import { vectors, writeTrust } from './vectors/workshop.ts';

rmSync(vectorPath(), { recursive: true, force: true });
writeTrust();
for (const add of [addRecords, addVaults, addReceipts, addEvals]) await add();
const lines = vectors.map((vector) => `    ${JSON.stringify(vector)}`).join(',\n');
writeFileSync(vectorPath('vectors.json'), `{\n  "version": 1,\n  "vectors": [\n${lines}\n  ]\n}\n`);
