import { FlaskConical } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { formatCount } from '../../../core/base/quantities.ts';

import { api } from '../../api/client.ts';
import { Badge, Button, toastFailure } from '../../ui/index.ts';
import { useRuns } from '../../window/runs-store.ts';
import { useDesign } from '../state/store.ts';

const MOST_LISTED = 8;

type Outcome = Awaited<ReturnType<typeof api.runs.proveReach>>;

function Result({ flows, untested }: Outcome): ReactNode {
  const surprises = flows.filter(({ predicted, observed }) => predicted !== observed);
  const passed = flows.filter(({ observed }) => observed).length;
  if (flows.length === 0) return <Badge tone="warn">No flow could be tried</Badge>;
  if (surprises.length === 0) {
    return (
      <>
        <Badge tone="ok">{formatCount(flows.length, 'flow')} as predicted</Badge>
        <span className="faint">
          {passed} passed, {flows.length - passed} blocked
          {untested.length > 0 && `, ${untested.length} could not be tried`}
        </span>
      </>
    );
  }
  return (
    <>
      <Badge tone="danger">
        {surprises.length} of {formatCount(flows.length, 'flow')} not as predicted
      </Badge>
      {surprises.slice(0, MOST_LISTED).map(({ from, to, service, observed }) => (
        <code key={`${from} ${to} ${service}`}>
          {from} → {to} {service} {observed ? 'passed' : 'was blocked'}
        </code>
      ))}
    </>
  );
}

/** Tries real traffic in the running range, from one guest or from all, against the prediction. */
export function Proof({ from }: { from?: string }): ReactNode {
  const { definition, folder } = useDesign((state) => state.range);
  const project = useDesign((state) => state.analysis.plan?.range.project);
  const run = useRuns().find(
    ({ path, status }) => status === 'running' && [definition, folder].includes(path),
  );
  const [proof, setProof] = useState<{ subject: string; outcome?: Outcome }>();
  if (!run) return <p className="proof faint">Run the range to prove this with real traffic.</p>;

  const subject = `${run.id} ${from}`;
  const shown = proof?.subject === subject ? proof : undefined;
  const prove = async (): Promise<void> => {
    setProof({ subject });
    const outcome = await api.runs.proveReach({ id: run.id, from }).catch(toastFailure);
    setProof(outcome ? { subject, outcome } : undefined);
  };
  return (
    <div className="proof" role="status">
      <Button size="small" icon={FlaskConical} busy={shown && !shown.outcome} onClick={prove}>
        Prove on the running range
      </Button>
      {shown?.outcome && <Result {...shown.outcome} />}
      {!(project && run.project.startsWith(project)) && (
        <Badge tone="warn">The run predates your edits</Badge>
      )}
    </div>
  );
}
