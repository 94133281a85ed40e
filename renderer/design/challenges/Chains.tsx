import { FileCode, FilePlus } from 'lucide-react';
import type { ReactNode } from 'react';
import { CHAINS, type Chain } from '../../../core/format/build/manifest.ts';
import { chainTemplate } from '../../../core/storage/workspace/chain-template.ts';
import { CHAIN_PURPOSES } from '../../score/chains.ts';
import { ListRow } from '../../ui/index.ts';
import { FormGroup } from '../inspector/controls.tsx';
import { replaceTexts } from '../state/editing.ts';
import { showFile } from '../state/files.ts';
import { useDesign } from '../state/store.ts';

/** The three scripts with which a build proves a challenge. One that is missing opens on a start. */
export function Chains({ position, id }: { position: number; id: string }): ReactNode {
  const files = useDesign((state) => state.listing.files);
  const texts = useDesign((state) => state.texts);
  const goals = useDesign((state) => state.analysis.challenges.goals);
  const tree = files.some((file) => file.startsWith('conformance/')) ? 'conformance' : 'checks';
  const fileOf = (chain: Chain): string => `${tree}/${id}/${chain}.sh`;
  const exists = (chain: Chain): boolean =>
    files.includes(fileOf(chain)) || Boolean(texts[fileOf(chain)]);
  const isProven = [...files, ...Object.keys(texts).filter((file) => texts[file])].some((file) =>
    file.startsWith(`${tree}/`),
  );
  async function open(chain: Chain): Promise<void> {
    const file = fileOf(chain);
    await showFile(file);
    if (useDesign.getState().texts[file] !== '') return;
    const own = goals.filter(({ loc }) => loc[1] === position);
    replaceTexts({ [file]: chainTemplate(chain, own) });
  }
  return (
    <FormGroup name="proof" description={`Scripts that every build plays, kept in ${tree}/${id}/.`}>
      <div className="chains">
        {CHAINS.map((chain) => {
          const Icon = exists(chain) ? FileCode : FilePlus;
          return (
            <ListRow
              key={chain}
              icon={<Icon size={14} aria-hidden />}
              detail={CHAIN_PURPOSES[chain]}
              trailing={exists(chain) ? undefined : 'write it'}
              onClick={() => void open(chain)}
            >
              <span className="mono">{chain}.sh</span>
            </ListRow>
          );
        })}
      </div>
      {isProven && !CHAINS.every(exists) && (
        <small className="form-problem" data-severity="warning">
          A range with {tree}/ builds only when every challenge has all three.
        </small>
      )}
    </FormGroup>
  );
}
